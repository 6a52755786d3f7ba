-- mart.loans: incremental (as compiled)
--   read      every row

-- stage
CREATE TRANSIENT TABLE "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT
);
INSERT INTO "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" ("id", "day", "rev")
SELECT s."id", s."day", s."rev"
FROM (
SELECT * FROM "MART"."CHANGES"
) AS s;

-- guard
SELECT CAST(CASE WHEN COUNT(*) > 0 THEN 'the batch has invalid rows; rows: ' || CAST(COUNT(*) AS VARCHAR) END AS INTEGER)
FROM (
SELECT 1 AS one FROM (
SELECT * FROM (
SELECT s."id", s."day", s."rev", 'inserted' AS _inc_verdict, '' AS _inc_reason
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" AS s
) AS s WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;

-- write
MERGE INTO "MART"."LOANS" AS t
USING (SELECT * FROM (SELECT DISTINCT s."id" FROM (
SELECT * FROM (
SELECT s."id", s."day", s."rev", 'inserted' AS _inc_verdict, '' AS _inc_reason
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" AS s
) AS s WHERE s._inc_verdict = 'inserted'
) AS s) AS s WHERE TRUE) AS s
ON t."id" IS NOT DISTINCT FROM s."id"
WHEN MATCHED AND TRUE THEN DELETE;
INSERT INTO "MART"."LOANS" ("id", "day", "rev")
SELECT s."id", s."day", s."rev"
FROM (
SELECT * FROM (
SELECT s."id", s."day", s."rev", 'inserted' AS _inc_verdict, '' AS _inc_reason
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" AS s
) AS s WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE";
