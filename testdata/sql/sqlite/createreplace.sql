-- mart.loans: incremental (as compiled)
--   read      every row

-- stage
CREATE TEMPORARY TABLE "temp"."_incremental_work_stage" (
  "id" INTEGER,
  "day" DATE,
  "rev" INTEGER,
  "op" TEXT
);
INSERT INTO "temp"."_incremental_work_stage" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT * FROM "mart"."changes"
) AS s;

-- guard
SELECT json_extract('{}', 'the batch has invalid rows; rows: ' || COUNT(*))
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "temp"."_incremental_work_stage" AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
)
HAVING COUNT(*) > 0;
SELECT json_extract('{}', 'the source has no valid rows; set Model.AllowEmpty if that can be right; rows: ' || COUNT(*))
FROM (
SELECT n
FROM (
  SELECT COUNT(CASE WHEN NOT (s._inc_verdict = 'rejected') THEN 1 END) AS n
  FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "temp"."_incremental_work_stage" AS s
) AS s
) AS s
WHERE n = 0 AND EXISTS (SELECT 1 FROM "mart"."loans" AS t)
)
HAVING COUNT(*) > 0;

-- write
DROP TABLE "mart"."loans";
CREATE TABLE "mart"."loans" (
  "id" INTEGER,
  "day" DATE,
  "rev" INTEGER,
  "op" TEXT
);
INSERT INTO "mart"."loans" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "temp"."_incremental_work_stage" AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TABLE IF EXISTS "temp"."_incremental_work_stage";


-- mart.loans: initial (as compiled)
--   read      every row

-- stage
CREATE TEMPORARY TABLE "temp"."_incremental_work_stage" (
  "id" INTEGER,
  "day" DATE,
  "rev" INTEGER,
  "op" TEXT
);
INSERT INTO "temp"."_incremental_work_stage" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT * FROM "mart"."changes"
) AS s;

-- guard
SELECT json_extract('{}', 'the batch has invalid rows; rows: ' || COUNT(*))
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "temp"."_incremental_work_stage" AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
)
HAVING COUNT(*) > 0;

-- write
CREATE TABLE "mart"."loans" (
  "id" INTEGER,
  "day" DATE,
  "rev" INTEGER,
  "op" TEXT
);
INSERT INTO "mart"."loans" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "temp"."_incremental_work_stage" AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TABLE IF EXISTS "temp"."_incremental_work_stage";


-- mart.loans: full refresh (as compiled)
--   read      every row

-- stage
CREATE TEMPORARY TABLE "temp"."_incremental_work_stage" (
  "id" INTEGER,
  "day" DATE,
  "rev" INTEGER,
  "op" TEXT
);
INSERT INTO "temp"."_incremental_work_stage" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT * FROM "mart"."changes"
) AS s;

-- guard
SELECT json_extract('{}', 'the batch has invalid rows; rows: ' || COUNT(*))
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "temp"."_incremental_work_stage" AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
)
HAVING COUNT(*) > 0;
SELECT json_extract('{}', 'the source has no valid rows; set Model.AllowEmpty if that can be right; rows: ' || COUNT(*))
FROM (
SELECT n
FROM (
  SELECT COUNT(CASE WHEN NOT (s._inc_verdict = 'rejected') THEN 1 END) AS n
  FROM (
  SELECT s."id", s."day", s."rev", s."op", 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM "temp"."_incremental_work_stage" AS s
) AS s
) AS s
WHERE n = 0 AND EXISTS (SELECT 1 FROM "mart"."loans" AS t)
)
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
  FROM "temp"."_incremental_work_stage" AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TABLE IF EXISTS "temp"."_incremental_work_stage";
