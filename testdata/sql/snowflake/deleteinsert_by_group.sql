-- mart.loans: incremental (as compiled)
--   read      every row

-- stage
CREATE TRANSIENT TABLE "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" VARCHAR
);
INSERT INTO "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT * FROM "MART"."CHANGES"
) AS s;

-- guard
SELECT CAST(CASE WHEN COUNT(*) > 0 THEN 'the batch has invalid rows; rows: ' || CAST(COUNT(*) AS VARCHAR) END AS INTEGER)
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;

-- write
MERGE INTO "MART"."LOANS" AS t
USING (SELECT * FROM (SELECT DISTINCT s."day" FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s) AS s WHERE TRUE) AS s
ON t."day" IS NOT DISTINCT FROM s."day"
WHEN MATCHED AND TRUE THEN DELETE;
INSERT INTO "MART"."LOANS" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE";


-- mart.loans: initial (as compiled)
--   read      every row

-- stage
CREATE TRANSIENT TABLE "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" VARCHAR
);
INSERT INTO "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT * FROM "MART"."CHANGES"
) AS s;

-- guard
SELECT CAST(CASE WHEN COUNT(*) > 0 THEN 'the batch has invalid rows; rows: ' || CAST(COUNT(*) AS VARCHAR) END AS INTEGER)
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;

-- define
CREATE TABLE "MART"."LOANS" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" VARCHAR
);

-- write
INSERT INTO "MART"."LOANS" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE";


-- mart.loans: full refresh (as compiled)
--   read      every row

-- stage
CREATE TRANSIENT TABLE "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" VARCHAR
);
INSERT INTO "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT * FROM "MART"."CHANGES"
) AS s;

-- guard
SELECT CAST(CASE WHEN COUNT(*) > 0 THEN 'the batch has invalid rows; rows: ' || CAST(COUNT(*) AS VARCHAR) END AS INTEGER)
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;
SELECT CAST(CASE WHEN COUNT(*) > 0 THEN 'the source has no valid rows; set Model.AllowEmpty if that can be right; rows: ' || CAST(COUNT(*) AS VARCHAR) END AS INTEGER)
FROM (
SELECT n
FROM (
  SELECT COUNT(CASE WHEN NOT (s._inc_verdict = 'rejected') THEN 1 END) AS n
  FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" AS s
) AS s
) AS s
WHERE n = 0 AND EXISTS (SELECT 1 FROM "MART"."LOANS" AS t)
) AS offenders;

-- write
DELETE FROM "MART"."LOANS"
WHERE TRUE;
INSERT INTO "MART"."LOANS" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE";
