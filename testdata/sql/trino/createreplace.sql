-- mart.loans: incremental (as compiled)
--   read      every row

-- stage
CREATE TABLE "mart"."_incremental_work_877937fc36a6a700_stage" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" VARCHAR
);
INSERT INTO "mart"."_incremental_work_877937fc36a6a700_stage" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT * FROM "mart"."changes"
) AS s;

-- guard
SELECT CAST('the batch has invalid rows; rows: ' || CAST(COUNT(*) AS VARCHAR) AS INTEGER)
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders
HAVING COUNT(*) > 0;
SELECT CAST('the source has no valid rows; set Model.AllowEmpty if that can be right; rows: ' || CAST(COUNT(*) AS VARCHAR) AS INTEGER)
FROM (
SELECT n
FROM (
  SELECT COUNT(CASE WHEN NOT (s._inc_verdict = 'rejected') THEN 1 END) AS n
  FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
) AS s
) AS s
WHERE n = 0 AND EXISTS (SELECT 1 FROM "mart"."loans" AS t)
) AS offenders
HAVING COUNT(*) > 0;

-- write
CREATE OR REPLACE TABLE "mart"."loans" AS
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TABLE IF EXISTS "mart"."_incremental_work_877937fc36a6a700_stage";


-- mart.loans: initial (as compiled)
--   read      every row

-- stage
CREATE TABLE "mart"."_incremental_work_877937fc36a6a700_stage" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" VARCHAR
);
INSERT INTO "mart"."_incremental_work_877937fc36a6a700_stage" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT * FROM "mart"."changes"
) AS s;

-- guard
SELECT CAST('the batch has invalid rows; rows: ' || CAST(COUNT(*) AS VARCHAR) AS INTEGER)
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders
HAVING COUNT(*) > 0;

-- define
CREATE TABLE "mart"."loans" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" VARCHAR
);

-- write
MERGE INTO "mart"."loans" AS t
USING (SELECT * FROM (
SELECT s."id", s."day", s."rev", s."op", 0 AS _inc_marker FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s
UNION ALL
SELECT CAST(NULL AS BIGINT), CAST(NULL AS DATE), CAST(NULL AS BIGINT), CAST(NULL AS VARCHAR), 1
) AS s WHERE (s._inc_marker = 1 OR s._inc_marker = 0)) AS s
ON s._inc_marker = CASE WHEN t."id" IS NULL OR t."id" IS NOT NULL THEN 1 END
WHEN MATCHED AND s._inc_marker = 1 THEN DELETE
WHEN NOT MATCHED AND s._inc_marker = 0 THEN INSERT ("id", "day", "rev", "op") VALUES (s."id", s."day", s."rev", s."op");

-- clean up
DROP TABLE IF EXISTS "mart"."_incremental_work_877937fc36a6a700_stage";


-- mart.loans: full refresh (as compiled)
--   read      every row

-- stage
CREATE TABLE "mart"."_incremental_work_877937fc36a6a700_stage" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" VARCHAR
);
INSERT INTO "mart"."_incremental_work_877937fc36a6a700_stage" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT * FROM "mart"."changes"
) AS s;

-- guard
SELECT CAST('the batch has invalid rows; rows: ' || CAST(COUNT(*) AS VARCHAR) AS INTEGER)
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders
HAVING COUNT(*) > 0;
SELECT CAST('the source has no valid rows; set Model.AllowEmpty if that can be right; rows: ' || CAST(COUNT(*) AS VARCHAR) AS INTEGER)
FROM (
SELECT n
FROM (
  SELECT COUNT(CASE WHEN NOT (s._inc_verdict = 'rejected') THEN 1 END) AS n
  FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
) AS s
) AS s
WHERE n = 0 AND EXISTS (SELECT 1 FROM "mart"."loans" AS t)
) AS offenders
HAVING COUNT(*) > 0;

-- define
CREATE TABLE "mart"."_incremental_work_877937fc36a6a700_copy_target" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" VARCHAR
);
MERGE INTO "mart"."_incremental_work_877937fc36a6a700_copy_target" AS t
USING (SELECT * FROM (
SELECT s."id", s."day", s."rev", s."op", 0 AS _inc_marker FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s
UNION ALL
SELECT CAST(NULL AS BIGINT), CAST(NULL AS DATE), CAST(NULL AS BIGINT), CAST(NULL AS VARCHAR), 1
) AS s WHERE (s._inc_marker = 1 OR s._inc_marker = 0)) AS s
ON s._inc_marker = CASE WHEN t."id" IS NULL OR t."id" IS NOT NULL THEN 1 END
WHEN MATCHED AND s._inc_marker = 1 THEN DELETE
WHEN NOT MATCHED AND s._inc_marker = 0 THEN INSERT ("id", "day", "rev", "op") VALUES (s."id", s."day", s."rev", s."op");

-- write
MERGE INTO "mart"."loans" AS t
USING (SELECT * FROM (
SELECT s."id", s."day", s."rev", s."op", 0 AS _inc_marker FROM "mart"."_incremental_work_877937fc36a6a700_copy_target" AS s
UNION ALL
SELECT CAST(NULL AS BIGINT), CAST(NULL AS DATE), CAST(NULL AS BIGINT), CAST(NULL AS VARCHAR), 1
) AS s WHERE (s._inc_marker = 1 OR s._inc_marker = 0)) AS s
ON s._inc_marker = CASE WHEN t."id" IS NULL OR t."id" IS NOT NULL THEN 1 END
WHEN MATCHED AND s._inc_marker = 1 THEN DELETE
WHEN NOT MATCHED AND s._inc_marker = 0 THEN INSERT ("id", "day", "rev", "op") VALUES (s."id", s."day", s."rev", s."op");

-- clean up
DROP TABLE IF EXISTS "mart"."_incremental_work_877937fc36a6a700_stage";
DROP TABLE IF EXISTS "mart"."_incremental_work_877937fc36a6a700_copy_target";
