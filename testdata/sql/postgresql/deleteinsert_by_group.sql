-- mart.loans: incremental (as compiled)
--   read      every row

-- stage
CREATE TEMPORARY TABLE "pg_temp"."_incremental_work_stage" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" text
);
INSERT INTO "pg_temp"."_incremental_work_stage" ("id", "day", "rev", "op")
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
  FROM "pg_temp"."_incremental_work_stage" AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders
HAVING COUNT(*) > 0;

-- write
DELETE FROM "mart"."loans" AS t
USING (SELECT DISTINCT s."day" FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "pg_temp"."_incremental_work_stage" AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s) AS s
WHERE COALESCE(t."day", DATE '2000-01-01') = COALESCE(s."day", DATE '2000-01-01') AND (t."day" IS NULL) = (s."day" IS NULL);
INSERT INTO "mart"."loans" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "pg_temp"."_incremental_work_stage" AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TABLE IF EXISTS "pg_temp"."_incremental_work_stage";


-- mart.loans: initial (as compiled)
--   read      every row

-- stage
CREATE TEMPORARY TABLE "pg_temp"."_incremental_work_stage" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" text
);
INSERT INTO "pg_temp"."_incremental_work_stage" ("id", "day", "rev", "op")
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
  FROM "pg_temp"."_incremental_work_stage" AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders
HAVING COUNT(*) > 0;

-- write
CREATE TABLE "mart"."loans" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" text
);
ALTER TABLE "mart"."loans" REPLICA IDENTITY FULL;
INSERT INTO "mart"."loans" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "pg_temp"."_incremental_work_stage" AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;
CREATE INDEX IF NOT EXISTS "loans_day_eb5af8" ON "mart"."loans" ("day");

-- clean up
DROP TABLE IF EXISTS "pg_temp"."_incremental_work_stage";


-- mart.loans: full refresh (as compiled)
--   read      every row

-- stage
CREATE TEMPORARY TABLE "pg_temp"."_incremental_work_stage" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" text
);
INSERT INTO "pg_temp"."_incremental_work_stage" ("id", "day", "rev", "op")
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
  FROM "pg_temp"."_incremental_work_stage" AS s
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
  FROM "pg_temp"."_incremental_work_stage" AS s
) AS s
) AS s
WHERE n = 0 AND EXISTS (SELECT 1 FROM "mart"."loans" AS t)
) AS offenders
HAVING COUNT(*) > 0;

-- write
DELETE FROM "mart"."loans"
WHERE TRUE;
INSERT INTO "mart"."loans" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "pg_temp"."_incremental_work_stage" AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TABLE IF EXISTS "pg_temp"."_incremental_work_stage";
