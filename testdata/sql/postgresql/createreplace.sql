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
CREATE TABLE "mart"."_incremental_next_46b1a416002abede" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" text
);
ALTER TABLE "mart"."_incremental_next_46b1a416002abede" REPLICA IDENTITY FULL;
INSERT INTO "mart"."_incremental_next_46b1a416002abede" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "pg_temp"."_incremental_work_stage" AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;
DROP TABLE "mart"."loans";
ALTER TABLE "mart"."_incremental_next_46b1a416002abede" RENAME TO "loans";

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
