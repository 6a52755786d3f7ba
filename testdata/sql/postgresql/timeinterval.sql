-- mart.loans: incremental (as compiled)
--   read      day in [2026-03-02, 2026-03-03)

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
) AS s
WHERE s."day" >= DATE '2026-03-02' AND s."day" < DATE '2026-03-03';

-- guard
SELECT CAST('the batch has invalid rows; rows: ' || CAST(COUNT(*) AS VARCHAR) AS INTEGER)
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT
    s."id", s."day", s."rev", s."op",
    CASE WHEN CASE WHEN CASE WHEN s."day" >= DATE '2026-03-02' AND s."day" < DATE '2026-03-03' THEN 1 ELSE 0 END = 0 THEN 1 ELSE 0 END > 0 THEN 'rejected' ELSE 'inserted' END AS _inc_verdict,
    CASE CASE WHEN CASE WHEN s."day" >= DATE '2026-03-02' AND s."day" < DATE '2026-03-03' THEN 1 ELSE 0 END = 0 THEN 1 ELSE 0 END WHEN 1 THEN 'in the target''s types, the row falls outside what is replaced; give the target the source''s precision' ELSE '' END AS _inc_reason
  FROM "pg_temp"."_incremental_work_stage" AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders
HAVING COUNT(*) > 0;

-- write
DELETE FROM "mart"."loans"
WHERE "day" >= DATE '2026-03-02' AND "day" < DATE '2026-03-03';
INSERT INTO "mart"."loans" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT *
FROM (
  SELECT
    s."id", s."day", s."rev", s."op",
    CASE WHEN CASE WHEN CASE WHEN s."day" >= DATE '2026-03-02' AND s."day" < DATE '2026-03-03' THEN 1 ELSE 0 END = 0 THEN 1 ELSE 0 END > 0 THEN 'rejected' ELSE 'inserted' END AS _inc_verdict,
    CASE CASE WHEN CASE WHEN s."day" >= DATE '2026-03-02' AND s."day" < DATE '2026-03-03' THEN 1 ELSE 0 END = 0 THEN 1 ELSE 0 END WHEN 1 THEN 'in the target''s types, the row falls outside what is replaced; give the target the source''s precision' ELSE '' END AS _inc_reason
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
