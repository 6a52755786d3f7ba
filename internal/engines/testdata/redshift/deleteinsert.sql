-- mart.loans: incremental (as compiled)
--   read      every row

-- stage
CREATE TABLE "mart"."_incremental_work_877937fc36a6a700_stage" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT
);
INSERT INTO "mart"."_incremental_work_877937fc36a6a700_stage" ("id", "day", "rev")
SELECT s."id", s."day", s."rev"
FROM (
SELECT * FROM "mart"."changes"
) AS s;

-- guard
SELECT CAST(CASE WHEN COUNT(*) > 0 THEN 'the batch has invalid rows; rows: ' || CAST(COUNT(*) AS VARCHAR) END AS INTEGER)
FROM (
SELECT 1 AS one FROM (
SELECT * FROM (
SELECT s."id", s."day", s."rev", CAST('inserted' AS VARCHAR(65535)) AS _inc_verdict, CAST('' AS VARCHAR(65535)) AS _inc_reason
FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
) AS s WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;

-- write
DELETE FROM "mart"."loans"
USING (SELECT DISTINCT s."id" FROM (
SELECT * FROM (
SELECT s."id", s."day", s."rev", CAST('inserted' AS VARCHAR(65535)) AS _inc_verdict, CAST('' AS VARCHAR(65535)) AS _inc_reason
FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
) AS s WHERE s._inc_verdict = 'inserted'
) AS s) AS s
WHERE COALESCE("mart"."loans"."id", 0) = COALESCE(s."id", 0) AND ("mart"."loans"."id" IS NULL) = (s."id" IS NULL);
INSERT INTO "mart"."loans" ("id", "day", "rev")
SELECT s."id", s."day", s."rev"
FROM (
SELECT * FROM (
SELECT s."id", s."day", s."rev", CAST('inserted' AS VARCHAR(65535)) AS _inc_verdict, CAST('' AS VARCHAR(65535)) AS _inc_reason
FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
) AS s WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TABLE IF EXISTS "mart"."_incremental_work_877937fc36a6a700_stage";
