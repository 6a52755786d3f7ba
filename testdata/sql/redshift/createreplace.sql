-- mart.loans: incremental (as compiled)
--   read      every row

-- stage
CREATE TABLE "mart"."_incremental_work_877937fc36a6a700_stage" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" VARCHAR(65535)
);
INSERT INTO "mart"."_incremental_work_877937fc36a6a700_stage" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT * FROM "mart"."changes"
) AS s;

-- guard
SELECT CAST(CASE WHEN COUNT(*) > 0 THEN 'the batch has invalid rows; rows: ' || CAST(COUNT(*) AS VARCHAR) END AS INTEGER)
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT
    s."id", s."day", s."rev", s."op",
    CAST('inserted' AS VARCHAR(65535)) AS _inc_verdict,
    CAST('' AS VARCHAR(65535)) AS _inc_reason
  FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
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
  SELECT
    s."id", s."day", s."rev", s."op",
    CAST('inserted' AS VARCHAR(65535)) AS _inc_verdict,
    CAST('' AS VARCHAR(65535)) AS _inc_reason
  FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
) AS s
) AS s
WHERE n = 0 AND EXISTS (SELECT 1 FROM "mart"."loans" AS t)
) AS offenders;

-- write
CREATE TABLE "mart"."_incremental_next_46b1a416002abede" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" VARCHAR(65535)
);
INSERT INTO "mart"."_incremental_next_46b1a416002abede" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT *
FROM (
  SELECT
    s."id", s."day", s."rev", s."op",
    CAST('inserted' AS VARCHAR(65535)) AS _inc_verdict,
    CAST('' AS VARCHAR(65535)) AS _inc_reason
  FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;
DROP TABLE "mart"."loans";
ALTER TABLE "mart"."_incremental_next_46b1a416002abede" RENAME TO "loans";

-- clean up
DROP TABLE IF EXISTS "mart"."_incremental_work_877937fc36a6a700_stage";


-- mart.loans: initial (as compiled)
--   read      every row

-- stage
CREATE TABLE "mart"."_incremental_work_877937fc36a6a700_stage" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" VARCHAR(65535)
);
INSERT INTO "mart"."_incremental_work_877937fc36a6a700_stage" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT * FROM "mart"."changes"
) AS s;

-- guard
SELECT CAST(CASE WHEN COUNT(*) > 0 THEN 'the batch has invalid rows; rows: ' || CAST(COUNT(*) AS VARCHAR) END AS INTEGER)
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT
    s."id", s."day", s."rev", s."op",
    CAST('inserted' AS VARCHAR(65535)) AS _inc_verdict,
    CAST('' AS VARCHAR(65535)) AS _inc_reason
  FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;

-- write
CREATE TABLE "mart"."loans" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" VARCHAR(65535)
);
INSERT INTO "mart"."loans" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT *
FROM (
  SELECT
    s."id", s."day", s."rev", s."op",
    CAST('inserted' AS VARCHAR(65535)) AS _inc_verdict,
    CAST('' AS VARCHAR(65535)) AS _inc_reason
  FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TABLE IF EXISTS "mart"."_incremental_work_877937fc36a6a700_stage";


-- mart.loans: full refresh (as compiled)
--   read      every row

-- stage
CREATE TABLE "mart"."_incremental_work_877937fc36a6a700_stage" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" VARCHAR(65535)
);
INSERT INTO "mart"."_incremental_work_877937fc36a6a700_stage" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT * FROM "mart"."changes"
) AS s;

-- guard
SELECT CAST(CASE WHEN COUNT(*) > 0 THEN 'the batch has invalid rows; rows: ' || CAST(COUNT(*) AS VARCHAR) END AS INTEGER)
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT
    s."id", s."day", s."rev", s."op",
    CAST('inserted' AS VARCHAR(65535)) AS _inc_verdict,
    CAST('' AS VARCHAR(65535)) AS _inc_reason
  FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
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
  SELECT
    s."id", s."day", s."rev", s."op",
    CAST('inserted' AS VARCHAR(65535)) AS _inc_verdict,
    CAST('' AS VARCHAR(65535)) AS _inc_reason
  FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
) AS s
) AS s
WHERE n = 0 AND EXISTS (SELECT 1 FROM "mart"."loans" AS t)
) AS offenders;

-- write
DELETE FROM "mart"."loans"
WHERE TRUE;
INSERT INTO "mart"."loans" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT *
FROM (
  SELECT
    s."id", s."day", s."rev", s."op",
    CAST('inserted' AS VARCHAR(65535)) AS _inc_verdict,
    CAST('' AS VARCHAR(65535)) AS _inc_reason
  FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TABLE IF EXISTS "mart"."_incremental_work_877937fc36a6a700_stage";
