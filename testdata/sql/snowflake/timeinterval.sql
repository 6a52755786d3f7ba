-- mart.loans: incremental (as compiled)
--   read      day in [2026-03-02, 2026-03-03)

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
) AS s
WHERE s."day" >= DATE '2026-03-02' AND s."day" < DATE '2026-03-03';

-- guard
SELECT CAST(CASE WHEN COUNT(*) > 0 THEN 'the batch has invalid rows; rows: ' || CAST(COUNT(*) AS VARCHAR) END AS INTEGER)
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT
    s."id", s."day", s."rev", s."op",
    CASE WHEN CASE WHEN CASE WHEN s."day" >= DATE '2026-03-02' AND s."day" < DATE '2026-03-03' THEN 1 ELSE 0 END = 0 THEN 1 ELSE 0 END > 0 THEN 'rejected' ELSE 'inserted' END AS _inc_verdict,
    CASE CASE WHEN CASE WHEN s."day" >= DATE '2026-03-02' AND s."day" < DATE '2026-03-03' THEN 1 ELSE 0 END = 0 THEN 1 ELSE 0 END WHEN 1 THEN 'in the target''s types, the row falls outside what is replaced; give the target the source''s precision' ELSE '' END AS _inc_reason
  FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;

-- write
DELETE FROM "MART"."LOANS"
WHERE "day" >= DATE '2026-03-02' AND "day" < DATE '2026-03-03';
INSERT INTO "MART"."LOANS" ("id", "day", "rev", "op")
SELECT s."id", s."day", s."rev", s."op"
FROM (
SELECT *
FROM (
  SELECT
    s."id", s."day", s."rev", s."op",
    CASE WHEN CASE WHEN CASE WHEN s."day" >= DATE '2026-03-02' AND s."day" < DATE '2026-03-03' THEN 1 ELSE 0 END = 0 THEN 1 ELSE 0 END > 0 THEN 'rejected' ELSE 'inserted' END AS _inc_verdict,
    CASE CASE WHEN CASE WHEN s."day" >= DATE '2026-03-02' AND s."day" < DATE '2026-03-03' THEN 1 ELSE 0 END = 0 THEN 1 ELSE 0 END WHEN 1 THEN 'in the target''s types, the row falls outside what is replaced; give the target the source''s precision' ELSE '' END AS _inc_reason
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
