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

-- classify
CREATE TABLE "mart"."_incremental_work_877937fc36a6a700_verdicts" AS
SELECT s."id", s."day", s."rev", s._inc_found, s._inc_deleted,
  s._inc_fault AS _inc_fault,
  CASE
    WHEN (s._inc_fault > 0 OR s._inc_revision = 1 AND s._inc_variants > 1 AND NOT (s._inc_verdict = 'stale')) THEN 'rejected'
    WHEN s._inc_place > 1 THEN 'superseded'
    ELSE s._inc_verdict
  END AS _inc_verdict
FROM (
SELECT s.*,
  MAX(CASE WHEN s._inc_revision = 1 THEN s._inc_variant END) OVER (PARTITION BY s."id", s._inc_fault) AS _inc_variants
FROM (
SELECT s.*,
  RANK() OVER (PARTITION BY s."id", s._inc_fault ORDER BY s."rev" DESC) AS _inc_revision,
  RANK() OVER (PARTITION BY s."id", s._inc_fault ORDER BY s."rev" DESC, s._inc_deleted DESC, s."day" DESC) AS _inc_variant,
  ROW_NUMBER() OVER (PARTITION BY s."id", s._inc_fault ORDER BY s."rev" DESC, s._inc_deleted DESC, s."day" DESC) AS _inc_place
FROM (
SELECT s.*,
  COALESCE(t._inc_found, 0) AS _inc_found,
  CASE
    WHEN s._inc_fault > 0 THEN 'rejected'
    WHEN s."rev" < t."rev" THEN 'stale'
    WHEN t._inc_found = 1 AND s."rev" = t."rev" AND s._inc_deleted = 0 AND NOT (COALESCE(s."day" <> t."day", (s."day" IS NULL) <> (t."day" IS NULL))) THEN 'unchanged'
    WHEN t._inc_found = 1 AND s."rev" = t."rev" THEN 'rejected'
    WHEN t._inc_found = 1 THEN 'updated'
    ELSE 'inserted'
  END AS _inc_verdict
FROM (
SELECT s."id", s."day", s."rev",
  CASE WHEN s."id" IS NULL THEN 1 WHEN s."rev" IS NULL THEN 2 ELSE 0 END AS _inc_fault,
  0 AS _inc_deleted
FROM "mart"."_incremental_work_877937fc36a6a700_stage" AS s
) AS s
LEFT JOIN (SELECT t.*, 1 AS _inc_found FROM "mart"."loans" AS t WHERE TRUE) AS t ON t."id" = s."id"
) AS s
) AS s
) AS s;

-- guard
SELECT CAST(CASE WHEN COUNT(*) > 0 THEN 'the batch has invalid rows; rows: ' || CAST(COUNT(*) AS VARCHAR) END AS INTEGER)
FROM (
SELECT 1 AS one FROM (
SELECT * FROM (
SELECT s.*, CASE s._inc_fault WHEN 1 THEN 'the key holds a NULL; fill it in, or set NullSafe' WHEN 2 THEN 'the revision "rev" is NULL; fill it in' ELSE 'the key has different rows at the same revision; add a tie-breaking column to Revision, or choose a side with OnTie' END AS _inc_reason
FROM "mart"."_incremental_work_877937fc36a6a700_verdicts" AS s
) AS s WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;

-- write
UPDATE "mart"."loans" AS t
SET "rev" = s."rev", "day" = s."day"
FROM "mart"."_incremental_work_877937fc36a6a700_verdicts" AS s
WHERE t."id" = s."id" AND (s._inc_verdict = 'inserted' OR s._inc_verdict = 'updated') AND s._inc_found = 1;
INSERT INTO "mart"."loans" ("id", "day", "rev")
SELECT s."id", s."day", s."rev"
FROM "mart"."_incremental_work_877937fc36a6a700_verdicts" AS s
WHERE s._inc_verdict = 'inserted' AND s._inc_found = 0;

-- clean up
DROP TABLE IF EXISTS "mart"."_incremental_work_877937fc36a6a700_stage";
DROP TABLE IF EXISTS "mart"."_incremental_work_877937fc36a6a700_verdicts";
