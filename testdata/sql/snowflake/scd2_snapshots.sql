-- mart.loans: incremental (as compiled)
--   read      every row

-- prepare
CREATE TABLE IF NOT EXISTS "MART"."_INCREMENTAL_OBSERVATIONS_LOANS_480CA6D6" (
  "id" BIGINT,
  "_INC_TIME" BIGINT,
  "_INC_GONE" BIGINT,
  "rev" BIGINT
);
CREATE TABLE IF NOT EXISTS "MART"."_INCREMENTAL_SNAPSHOTS_LOANS_480CA6D6" (
  "_INC_TIME" BIGINT
);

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

-- classify
CREATE TRANSIENT TABLE "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" VARCHAR,
  "_INC_TIME" BIGINT,
  "_INC_UNTIL" BIGINT,
  "_INC_GONE" BIGINT,
  "_INC_ORIGIN" BIGINT,
  "_INC_FAULT" BIGINT
);
INSERT INTO "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS" ("id", "day", "rev", "op", "_INC_TIME", "_INC_GONE", "_INC_ORIGIN", "_INC_FAULT")
SELECT s."id", s."day", s."rev", s."op", s."rev", 0, 3, CASE WHEN s."id" IS NULL THEN 1 WHEN s."rev" IS NULL THEN 2 ELSE 0 END
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" AS s;
INSERT INTO "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS" ("id", "day", "rev", "op", "_INC_TIME", "_INC_UNTIL", "_INC_GONE", "_INC_ORIGIN", "_INC_FAULT")
SELECT t."id", t."day", t."rev", t."op", CASE o.origin WHEN 1 THEN t."_VALID_FROM" WHEN 4 THEN t."_VALID_UNTIL" END, CASE WHEN o.origin = 1 AND NOT (t."_VALID_UNTIL" IS NULL) THEN t."_VALID_UNTIL" END, CASE WHEN o.origin <> 1 THEN 1 ELSE 0 END, o.origin, 0
FROM (SELECT MIN(s."rev") AS _inc_since FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" AS s HAVING COUNT(*) > 0) AS s
CROSS JOIN "MART"."LOANS" AS t
CROSS JOIN (SELECT 1 AS origin UNION ALL SELECT 4) AS o
WHERE (t."_VALID_UNTIL" IS NULL OR t."_VALID_UNTIL" >= s._inc_since) AND (o.origin <> 4 OR NOT (t."_VALID_UNTIL" IS NULL));
INSERT INTO "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS" ("id", "rev", "day", "op", "_INC_TIME", "_INC_GONE", "_INC_ORIGIN", "_INC_FAULT")
SELECT o."id", o."rev", t."day", t."op", o."_INC_TIME", o."_INC_GONE", 2, 0
FROM (SELECT MIN(s."rev") AS _inc_since FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" AS s HAVING COUNT(*) > 0) AS s
CROSS JOIN "MART"."_INCREMENTAL_OBSERVATIONS_LOANS_480CA6D6" AS o
LEFT JOIN "MART"."LOANS" AS t ON t."id" = o."id" AND t."_VALID_FROM" <= o."_INC_TIME" AND (t."_VALID_UNTIL" IS NULL OR t."_VALID_UNTIL" > o."_INC_TIME")
WHERE o."_INC_TIME" >= s._inc_since AND (o._inc_gone = 1 OR t."_VALID_FROM" IS NOT NULL);
CREATE TRANSIENT TABLE "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMES" AS
SELECT s.*,
  MAX(s._inc_ends) OVER (PARTITION BY s._inc_era) AS _inc_next
FROM (
SELECT s.*,
  SUM(s._inc_snapshot) OVER (ORDER BY s._inc_at ROWS UNBOUNDED PRECEDING) AS _inc_era,
  LEAD(CASE WHEN s._inc_snapshot = 1 THEN s._inc_time END) OVER (ORDER BY s._inc_at) AS _inc_ends
FROM (
SELECT s._inc_time AS _inc_at, MIN(s._inc_time) AS _inc_time, MAX(s._inc_snapshot) AS _inc_snapshot
FROM (
SELECT s._inc_time, CASE WHEN s._inc_origin = 3 THEN 1 ELSE 0 END AS _inc_snapshot FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS" AS s WHERE s._inc_fault = 0
UNION ALL
SELECT o._inc_time, 1 FROM (SELECT MIN(s."rev") AS _inc_since FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" AS s HAVING COUNT(*) > 0) AS s
CROSS JOIN "MART"."_INCREMENTAL_SNAPSHOTS_LOANS_480CA6D6" AS o
WHERE o._inc_time >= s._inc_since
) AS s
GROUP BY s._inc_time
) AS s
) AS s;
CREATE TRANSIENT TABLE "MART"."_INCREMENTAL_WORK_877937FC36A6A700_ENDS" AS
SELECT s."id", n._inc_next
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS" AS s
JOIN (SELECT DISTINCT _inc_at, _inc_next FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMES") AS n ON n._inc_at = s._inc_time
WHERE s._inc_gone = 0 AND s._inc_fault = 0 AND n._inc_next IS NOT NULL;
INSERT INTO "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS" ("id", "_INC_TIME", "_INC_GONE", "_INC_ORIGIN", "_INC_FAULT")
SELECT s."id", s._inc_next, 1, 5, 0
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_ENDS" AS s;
CREATE TRANSIENT TABLE "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE" AS
SELECT s.*,
  LEAD(s._inc_time) OVER (PARTITION BY s."id", s._inc_edge ORDER BY s._inc_at) AS _inc_next,
  LEAD(CASE WHEN s._inc_origin = 3 AND s._inc_gone = 1 THEN 1 ELSE 0 END) OVER (PARTITION BY s."id", s._inc_edge ORDER BY s._inc_at) AS _inc_next_deletes,
  CASE
    WHEN s._inc_origin <> 3 THEN NULL
    WHEN s._inc_rejected = 1 THEN 'rejected'
    WHEN s._inc_wins = 0 AND s._inc_stored + s._inc_known = 0 THEN 'superseded'
    WHEN s._inc_edge = 0 THEN 'unchanged'
    WHEN s._inc_gone = 1 THEN 'deleted'
    WHEN s._inc_stored = 1 THEN 'updated'
    ELSE 'inserted'
  END AS _inc_verdict
FROM (
SELECT s.*,
  CASE WHEN s._inc_wins = 1 AND (COALESCE(s._inc_before <> s._inc_state, s._inc_gone = 0) OR s._inc_stored = 1 AND s._inc_last = s._inc_state AND s._inc_last_until = s._inc_at) THEN 1 ELSE 0 END AS _inc_edge
FROM (
SELECT s.*,
  LAG(s._inc_state) OVER (PARTITION BY s."id", s._inc_wins ORDER BY s._inc_at) AS _inc_before,
  LAG(s._inc_state) OVER (PARTITION BY s."id", s._inc_wins, s._inc_stored ORDER BY s._inc_at) AS _inc_last,
  LAG(s._inc_was_until) OVER (PARTITION BY s."id", s._inc_wins, s._inc_stored ORDER BY s._inc_at) AS _inc_last_until
FROM (
SELECT s.*,
  CASE WHEN s._inc_rejected = 0 AND s._inc_place = 1 THEN 1 ELSE 0 END AS _inc_wins
FROM (
SELECT s.*,
  ROW_NUMBER() OVER (PARTITION BY s."id", s._inc_at ORDER BY CASE WHEN s._inc_origin = 5 THEN 3 WHEN s._inc_rejected = 1 THEN 2 WHEN s._inc_origin = 4 THEN 1 ELSE 0 END, s._inc_origin, s."rev") AS _inc_place
FROM (
SELECT s.*,
  CASE WHEN s._inc_origin = 3 AND (s._inc_fault > 0 OR s._inc_variants > 1) THEN 1 ELSE 0 END AS _inc_rejected
FROM (
SELECT s.*,
  MAX(s._inc_variant) OVER (PARTITION BY s."id", s._inc_at, s._inc_observed) AS _inc_variants,
  MAX(CASE WHEN s._inc_origin = 1 THEN 1 ELSE 0 END) OVER (PARTITION BY s."id", s._inc_at) AS _inc_stored,
  MAX(CASE WHEN s._inc_origin = 2 THEN 1 ELSE 0 END) OVER (PARTITION BY s."id", s._inc_at) AS _inc_known,
  MAX(s._inc_until) OVER (PARTITION BY s."id", s._inc_at) AS _inc_was_until
FROM (
SELECT s.*,
  DENSE_RANK() OVER (PARTITION BY s."id" ORDER BY s._inc_gone, CASE WHEN s._inc_gone = 1 THEN NULL ELSE s."day" END, COLLATE(CASE WHEN s._inc_gone = 1 THEN NULL ELSE s."op" END, '')) AS _inc_state,
  DENSE_RANK() OVER (PARTITION BY s."id", s._inc_at, s._inc_observed ORDER BY s._inc_gone, CASE WHEN s._inc_gone = 1 THEN NULL ELSE s."day" END, COLLATE(CASE WHEN s._inc_gone = 1 THEN NULL ELSE s."op" END, '')) AS _inc_variant
FROM (
SELECT s.*,
  s._inc_time AS _inc_at,
  CASE WHEN s._inc_origin <= 3 AND s._inc_fault = 0 THEN 1 ELSE 0 END AS _inc_observed
FROM (
SELECT * FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS"
) AS s
) AS s
) AS s
) AS s
) AS s
) AS s
) AS s
) AS s
) AS s;

-- guard
SELECT CAST(CASE WHEN COUNT(*) > 0 THEN 'the batch has invalid rows; rows: ' || CAST(COUNT(*) AS VARCHAR) END AS INTEGER)
FROM (
SELECT 1 AS one FROM (
SELECT * FROM (
SELECT s.*, CASE s._inc_fault WHEN 1 THEN 'the key holds a NULL; fill it in, or set NullSafe' WHEN 2 THEN 'the time "rev" is NULL; fill it in' ELSE 'the key has different rows at the same time; make Time finer, or remove the duplicates' END AS _inc_reason
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE" AS s
) AS s WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;

-- write
MERGE INTO "MART"."LOANS" AS t
USING (SELECT * FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE" AS s WHERE (s._inc_wins = 1 AND s._inc_stored = 1 AND s._inc_edge = 0 OR s._inc_edge = 1 AND s._inc_gone = 0 AND s._inc_stored = 1 AND (s._inc_next IS DISTINCT FROM s._inc_was_until OR s._inc_origin = 3) OR s._inc_edge = 1 AND s._inc_gone = 0 AND s._inc_stored = 0)) AS s
ON t."id" = s."id" AND t."_VALID_FROM" = s._inc_at
WHEN MATCHED AND s._inc_wins = 1 AND s._inc_stored = 1 AND s._inc_edge = 0 THEN DELETE
WHEN MATCHED AND s._inc_edge = 1 AND s._inc_gone = 0 AND s._inc_stored = 1 AND (s._inc_next IS DISTINCT FROM s._inc_was_until OR s._inc_origin = 3) THEN UPDATE SET "_VALID_UNTIL" = s._inc_next, "_IS_CURRENT" = (s._inc_next IS NULL)
WHEN NOT MATCHED AND s._inc_edge = 1 AND s._inc_gone = 0 AND s._inc_stored = 0 THEN INSERT ("id", "day", "rev", "op", "_VALID_FROM", "_VALID_UNTIL", "_IS_CURRENT") VALUES (s."id", s."day", s."rev", s."op", s._inc_time, s._inc_next, (s._inc_next IS NULL));
INSERT INTO "MART"."_INCREMENTAL_OBSERVATIONS_LOANS_480CA6D6" ("id", "rev", "_INC_TIME", "_INC_GONE")
SELECT s."id", s."rev", s."_INC_TIME", s."_INC_GONE"
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE" AS s
WHERE s._inc_wins = 1 AND s._inc_origin <= 3 AND s._inc_known = 0 AND NOT (s._inc_edge = 1 AND s._inc_gone = 0);
INSERT INTO "MART"."_INCREMENTAL_SNAPSHOTS_LOANS_480CA6D6" ("_INC_TIME")
SELECT s."_INC_TIME"
FROM (
SELECT MIN(s._inc_time) AS _inc_time
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE" AS s
LEFT JOIN (SELECT DISTINCT o._inc_time AS _inc_at FROM "MART"."_INCREMENTAL_SNAPSHOTS_LOANS_480CA6D6" AS o) AS o ON o._inc_at = s._inc_at
WHERE s._inc_origin = 3 AND s._inc_fault = 0 AND o._inc_at IS NULL
GROUP BY s._inc_at
) AS s;

-- clean up
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE";
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS";
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMES";
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_ENDS";
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE";


-- mart.loans: initial (as compiled)
--   read      every row

-- prepare
CREATE TABLE IF NOT EXISTS "MART"."_INCREMENTAL_OBSERVATIONS_LOANS_480CA6D6" (
  "id" BIGINT,
  "_INC_TIME" BIGINT,
  "_INC_GONE" BIGINT,
  "rev" BIGINT
);
CREATE TABLE IF NOT EXISTS "MART"."_INCREMENTAL_SNAPSHOTS_LOANS_480CA6D6" (
  "_INC_TIME" BIGINT
);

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

-- classify
CREATE TRANSIENT TABLE "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" VARCHAR,
  "_INC_TIME" BIGINT,
  "_INC_UNTIL" BIGINT,
  "_INC_GONE" BIGINT,
  "_INC_ORIGIN" BIGINT,
  "_INC_FAULT" BIGINT
);
INSERT INTO "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS" ("id", "day", "rev", "op", "_INC_TIME", "_INC_GONE", "_INC_ORIGIN", "_INC_FAULT")
SELECT s."id", s."day", s."rev", s."op", s."rev", 0, 3, CASE WHEN s."id" IS NULL THEN 1 WHEN s."rev" IS NULL THEN 2 ELSE 0 END
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" AS s;
CREATE TRANSIENT TABLE "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMES" AS
SELECT s.*,
  MAX(s._inc_ends) OVER (PARTITION BY s._inc_era) AS _inc_next
FROM (
SELECT s.*,
  SUM(s._inc_snapshot) OVER (ORDER BY s._inc_at ROWS UNBOUNDED PRECEDING) AS _inc_era,
  LEAD(CASE WHEN s._inc_snapshot = 1 THEN s._inc_time END) OVER (ORDER BY s._inc_at) AS _inc_ends
FROM (
SELECT s._inc_time AS _inc_at, MIN(s._inc_time) AS _inc_time, MAX(s._inc_snapshot) AS _inc_snapshot
FROM (
SELECT s._inc_time, CASE WHEN s._inc_origin = 3 THEN 1 ELSE 0 END AS _inc_snapshot FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS" AS s WHERE s._inc_fault = 0
) AS s
GROUP BY s._inc_time
) AS s
) AS s;
CREATE TRANSIENT TABLE "MART"."_INCREMENTAL_WORK_877937FC36A6A700_ENDS" AS
SELECT s."id", n._inc_next
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS" AS s
JOIN (SELECT DISTINCT _inc_at, _inc_next FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMES") AS n ON n._inc_at = s._inc_time
WHERE s._inc_gone = 0 AND s._inc_fault = 0 AND n._inc_next IS NOT NULL;
INSERT INTO "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS" ("id", "_INC_TIME", "_INC_GONE", "_INC_ORIGIN", "_INC_FAULT")
SELECT s."id", s._inc_next, 1, 5, 0
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_ENDS" AS s;
CREATE TRANSIENT TABLE "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE" AS
SELECT s.*,
  LEAD(s._inc_time) OVER (PARTITION BY s."id", s._inc_edge ORDER BY s._inc_at) AS _inc_next,
  LEAD(CASE WHEN s._inc_origin = 3 AND s._inc_gone = 1 THEN 1 ELSE 0 END) OVER (PARTITION BY s."id", s._inc_edge ORDER BY s._inc_at) AS _inc_next_deletes,
  CASE
    WHEN s._inc_origin <> 3 THEN NULL
    WHEN s._inc_rejected = 1 THEN 'rejected'
    WHEN s._inc_wins = 0 AND s._inc_stored + s._inc_known = 0 THEN 'superseded'
    WHEN s._inc_edge = 0 THEN 'unchanged'
    WHEN s._inc_gone = 1 THEN 'deleted'
    WHEN s._inc_stored = 1 THEN 'updated'
    ELSE 'inserted'
  END AS _inc_verdict
FROM (
SELECT s.*,
  CASE WHEN s._inc_wins = 1 AND COALESCE(s._inc_before <> s._inc_state, s._inc_gone = 0) THEN 1 ELSE 0 END AS _inc_edge
FROM (
SELECT s.*,
  LAG(s._inc_state) OVER (PARTITION BY s."id", s._inc_wins ORDER BY s._inc_at) AS _inc_before
FROM (
SELECT s.*,
  CASE WHEN s._inc_rejected = 0 AND s._inc_place = 1 THEN 1 ELSE 0 END AS _inc_wins
FROM (
SELECT s.*,
  ROW_NUMBER() OVER (PARTITION BY s."id", s._inc_at ORDER BY CASE WHEN s._inc_origin = 5 THEN 3 WHEN s._inc_rejected = 1 THEN 2 WHEN s._inc_origin = 4 THEN 1 ELSE 0 END, s._inc_origin, s."rev") AS _inc_place
FROM (
SELECT s.*,
  CASE WHEN s._inc_origin = 3 AND (s._inc_fault > 0 OR s._inc_variants > 1) THEN 1 ELSE 0 END AS _inc_rejected
FROM (
SELECT s.*,
  MAX(s._inc_variant) OVER (PARTITION BY s."id", s._inc_at, s._inc_observed) AS _inc_variants,
  MAX(CASE WHEN s._inc_origin = 1 THEN 1 ELSE 0 END) OVER (PARTITION BY s."id", s._inc_at) AS _inc_stored,
  MAX(CASE WHEN s._inc_origin = 2 THEN 1 ELSE 0 END) OVER (PARTITION BY s."id", s._inc_at) AS _inc_known,
  MAX(s._inc_until) OVER (PARTITION BY s."id", s._inc_at) AS _inc_was_until
FROM (
SELECT s.*,
  DENSE_RANK() OVER (PARTITION BY s."id" ORDER BY s._inc_gone, CASE WHEN s._inc_gone = 1 THEN NULL ELSE s."day" END, COLLATE(CASE WHEN s._inc_gone = 1 THEN NULL ELSE s."op" END, '')) AS _inc_state,
  DENSE_RANK() OVER (PARTITION BY s."id", s._inc_at, s._inc_observed ORDER BY s._inc_gone, CASE WHEN s._inc_gone = 1 THEN NULL ELSE s."day" END, COLLATE(CASE WHEN s._inc_gone = 1 THEN NULL ELSE s."op" END, '')) AS _inc_variant
FROM (
SELECT s.*,
  s._inc_time AS _inc_at,
  CASE WHEN s._inc_origin <= 3 AND s._inc_fault = 0 THEN 1 ELSE 0 END AS _inc_observed
FROM (
SELECT * FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS"
) AS s
) AS s
) AS s
) AS s
) AS s
) AS s
) AS s
) AS s
) AS s;

-- guard
SELECT CAST(CASE WHEN COUNT(*) > 0 THEN 'the batch has invalid rows; rows: ' || CAST(COUNT(*) AS VARCHAR) END AS INTEGER)
FROM (
SELECT 1 AS one FROM (
SELECT * FROM (
SELECT s.*, CASE s._inc_fault WHEN 1 THEN 'the key holds a NULL; fill it in, or set NullSafe' WHEN 2 THEN 'the time "rev" is NULL; fill it in' ELSE 'the key has different rows at the same time; make Time finer, or remove the duplicates' END AS _inc_reason
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE" AS s
) AS s WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;

-- define
CREATE TABLE "MART"."LOANS" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" VARCHAR,
  "_VALID_FROM" BIGINT,
  "_VALID_UNTIL" BIGINT,
  "_IS_CURRENT" BOOLEAN
);

-- write
DELETE FROM "MART"."_INCREMENTAL_OBSERVATIONS_LOANS_480CA6D6"
WHERE TRUE;
DELETE FROM "MART"."_INCREMENTAL_SNAPSHOTS_LOANS_480CA6D6"
WHERE TRUE;
MERGE INTO "MART"."LOANS" AS t
USING (SELECT * FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE" AS s WHERE (s._inc_wins = 1 AND s._inc_stored = 1 AND s._inc_edge = 0 OR s._inc_edge = 1 AND s._inc_gone = 0 AND s._inc_stored = 1 AND (s._inc_next IS DISTINCT FROM s._inc_was_until OR s._inc_origin = 3) OR s._inc_edge = 1 AND s._inc_gone = 0 AND s._inc_stored = 0)) AS s
ON t."id" = s."id" AND t."_VALID_FROM" = s._inc_at
WHEN MATCHED AND s._inc_wins = 1 AND s._inc_stored = 1 AND s._inc_edge = 0 THEN DELETE
WHEN MATCHED AND s._inc_edge = 1 AND s._inc_gone = 0 AND s._inc_stored = 1 AND (s._inc_next IS DISTINCT FROM s._inc_was_until OR s._inc_origin = 3) THEN UPDATE SET "_VALID_UNTIL" = s._inc_next, "_IS_CURRENT" = (s._inc_next IS NULL)
WHEN NOT MATCHED AND s._inc_edge = 1 AND s._inc_gone = 0 AND s._inc_stored = 0 THEN INSERT ("id", "day", "rev", "op", "_VALID_FROM", "_VALID_UNTIL", "_IS_CURRENT") VALUES (s."id", s."day", s."rev", s."op", s._inc_time, s._inc_next, (s._inc_next IS NULL));
INSERT INTO "MART"."_INCREMENTAL_OBSERVATIONS_LOANS_480CA6D6" ("id", "rev", "_INC_TIME", "_INC_GONE")
SELECT s."id", s."rev", s."_INC_TIME", s."_INC_GONE"
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE" AS s
WHERE s._inc_wins = 1 AND s._inc_origin <= 3 AND s._inc_known = 0 AND NOT (s._inc_edge = 1 AND s._inc_gone = 0);
INSERT INTO "MART"."_INCREMENTAL_SNAPSHOTS_LOANS_480CA6D6" ("_INC_TIME")
SELECT s."_INC_TIME"
FROM (
SELECT MIN(s._inc_time) AS _inc_time
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE" AS s
LEFT JOIN (SELECT DISTINCT o._inc_time AS _inc_at FROM "MART"."_INCREMENTAL_SNAPSHOTS_LOANS_480CA6D6" AS o) AS o ON o._inc_at = s._inc_at
WHERE s._inc_origin = 3 AND s._inc_fault = 0 AND o._inc_at IS NULL
GROUP BY s._inc_at
) AS s;

-- clean up
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE";
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS";
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMES";
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_ENDS";
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE";


-- mart.loans: full refresh (as compiled)
--   read      every row

-- prepare
CREATE TABLE IF NOT EXISTS "MART"."_INCREMENTAL_OBSERVATIONS_LOANS_480CA6D6" (
  "id" BIGINT,
  "_INC_TIME" BIGINT,
  "_INC_GONE" BIGINT,
  "rev" BIGINT
);
CREATE TABLE IF NOT EXISTS "MART"."_INCREMENTAL_SNAPSHOTS_LOANS_480CA6D6" (
  "_INC_TIME" BIGINT
);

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

-- classify
CREATE TRANSIENT TABLE "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS" (
  "id" BIGINT,
  "day" DATE,
  "rev" BIGINT,
  "op" VARCHAR,
  "_INC_TIME" BIGINT,
  "_INC_UNTIL" BIGINT,
  "_INC_GONE" BIGINT,
  "_INC_ORIGIN" BIGINT,
  "_INC_FAULT" BIGINT
);
INSERT INTO "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS" ("id", "day", "rev", "op", "_INC_TIME", "_INC_GONE", "_INC_ORIGIN", "_INC_FAULT")
SELECT s."id", s."day", s."rev", s."op", s."rev", 0, 3, CASE WHEN s."id" IS NULL THEN 1 WHEN s."rev" IS NULL THEN 2 ELSE 0 END
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE" AS s;
CREATE TRANSIENT TABLE "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMES" AS
SELECT s.*,
  MAX(s._inc_ends) OVER (PARTITION BY s._inc_era) AS _inc_next
FROM (
SELECT s.*,
  SUM(s._inc_snapshot) OVER (ORDER BY s._inc_at ROWS UNBOUNDED PRECEDING) AS _inc_era,
  LEAD(CASE WHEN s._inc_snapshot = 1 THEN s._inc_time END) OVER (ORDER BY s._inc_at) AS _inc_ends
FROM (
SELECT s._inc_time AS _inc_at, MIN(s._inc_time) AS _inc_time, MAX(s._inc_snapshot) AS _inc_snapshot
FROM (
SELECT s._inc_time, CASE WHEN s._inc_origin = 3 THEN 1 ELSE 0 END AS _inc_snapshot FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS" AS s WHERE s._inc_fault = 0
) AS s
GROUP BY s._inc_time
) AS s
) AS s;
CREATE TRANSIENT TABLE "MART"."_INCREMENTAL_WORK_877937FC36A6A700_ENDS" AS
SELECT s."id", n._inc_next
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS" AS s
JOIN (SELECT DISTINCT _inc_at, _inc_next FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMES") AS n ON n._inc_at = s._inc_time
WHERE s._inc_gone = 0 AND s._inc_fault = 0 AND n._inc_next IS NOT NULL;
INSERT INTO "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS" ("id", "_INC_TIME", "_INC_GONE", "_INC_ORIGIN", "_INC_FAULT")
SELECT s."id", s._inc_next, 1, 5, 0
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_ENDS" AS s;
CREATE TRANSIENT TABLE "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE" AS
SELECT s.*,
  LEAD(s._inc_time) OVER (PARTITION BY s."id", s._inc_edge ORDER BY s._inc_at) AS _inc_next,
  LEAD(CASE WHEN s._inc_origin = 3 AND s._inc_gone = 1 THEN 1 ELSE 0 END) OVER (PARTITION BY s."id", s._inc_edge ORDER BY s._inc_at) AS _inc_next_deletes,
  CASE
    WHEN s._inc_origin <> 3 THEN NULL
    WHEN s._inc_rejected = 1 THEN 'rejected'
    WHEN s._inc_wins = 0 AND s._inc_stored + s._inc_known = 0 THEN 'superseded'
    WHEN s._inc_edge = 0 THEN 'unchanged'
    WHEN s._inc_gone = 1 THEN 'deleted'
    WHEN s._inc_stored = 1 THEN 'updated'
    ELSE 'inserted'
  END AS _inc_verdict
FROM (
SELECT s.*,
  CASE WHEN s._inc_wins = 1 AND COALESCE(s._inc_before <> s._inc_state, s._inc_gone = 0) THEN 1 ELSE 0 END AS _inc_edge
FROM (
SELECT s.*,
  LAG(s._inc_state) OVER (PARTITION BY s."id", s._inc_wins ORDER BY s._inc_at) AS _inc_before
FROM (
SELECT s.*,
  CASE WHEN s._inc_rejected = 0 AND s._inc_place = 1 THEN 1 ELSE 0 END AS _inc_wins
FROM (
SELECT s.*,
  ROW_NUMBER() OVER (PARTITION BY s."id", s._inc_at ORDER BY CASE WHEN s._inc_origin = 5 THEN 3 WHEN s._inc_rejected = 1 THEN 2 WHEN s._inc_origin = 4 THEN 1 ELSE 0 END, s._inc_origin, s."rev") AS _inc_place
FROM (
SELECT s.*,
  CASE WHEN s._inc_origin = 3 AND (s._inc_fault > 0 OR s._inc_variants > 1) THEN 1 ELSE 0 END AS _inc_rejected
FROM (
SELECT s.*,
  MAX(s._inc_variant) OVER (PARTITION BY s."id", s._inc_at, s._inc_observed) AS _inc_variants,
  MAX(CASE WHEN s._inc_origin = 1 THEN 1 ELSE 0 END) OVER (PARTITION BY s."id", s._inc_at) AS _inc_stored,
  MAX(CASE WHEN s._inc_origin = 2 THEN 1 ELSE 0 END) OVER (PARTITION BY s."id", s._inc_at) AS _inc_known,
  MAX(s._inc_until) OVER (PARTITION BY s."id", s._inc_at) AS _inc_was_until
FROM (
SELECT s.*,
  DENSE_RANK() OVER (PARTITION BY s."id" ORDER BY s._inc_gone, CASE WHEN s._inc_gone = 1 THEN NULL ELSE s."day" END, COLLATE(CASE WHEN s._inc_gone = 1 THEN NULL ELSE s."op" END, '')) AS _inc_state,
  DENSE_RANK() OVER (PARTITION BY s."id", s._inc_at, s._inc_observed ORDER BY s._inc_gone, CASE WHEN s._inc_gone = 1 THEN NULL ELSE s."day" END, COLLATE(CASE WHEN s._inc_gone = 1 THEN NULL ELSE s."op" END, '')) AS _inc_variant
FROM (
SELECT s.*,
  s._inc_time AS _inc_at,
  CASE WHEN s._inc_origin <= 3 AND s._inc_fault = 0 THEN 1 ELSE 0 END AS _inc_observed
FROM (
SELECT * FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS"
) AS s
) AS s
) AS s
) AS s
) AS s
) AS s
) AS s
) AS s
) AS s;

-- guard
SELECT CAST(CASE WHEN COUNT(*) > 0 THEN 'the batch has invalid rows; rows: ' || CAST(COUNT(*) AS VARCHAR) END AS INTEGER)
FROM (
SELECT 1 AS one FROM (
SELECT * FROM (
SELECT s.*, CASE s._inc_fault WHEN 1 THEN 'the key holds a NULL; fill it in, or set NullSafe' WHEN 2 THEN 'the time "rev" is NULL; fill it in' ELSE 'the key has different rows at the same time; make Time finer, or remove the duplicates' END AS _inc_reason
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE" AS s
) AS s WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;
SELECT CAST(CASE WHEN COUNT(*) > 0 THEN 'the source has no valid rows; set Model.AllowEmpty if that can be right; rows: ' || CAST(COUNT(*) AS VARCHAR) END AS INTEGER)
FROM (
SELECT n
FROM (
SELECT COUNT(CASE WHEN NOT (s._inc_verdict = 'rejected') THEN 1 END) AS n
FROM (
SELECT s.*, CASE s._inc_fault WHEN 1 THEN 'the key holds a NULL; fill it in, or set NullSafe' WHEN 2 THEN 'the time "rev" is NULL; fill it in' ELSE 'the key has different rows at the same time; make Time finer, or remove the duplicates' END AS _inc_reason
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE" AS s
) AS s
) AS s
WHERE n = 0 AND EXISTS (
SELECT 1
FROM "MART"."LOANS" AS t
WHERE t."_VALID_UNTIL" IS NULL
)
) AS offenders;

-- write
DELETE FROM "MART"."LOANS"
WHERE TRUE;
DELETE FROM "MART"."_INCREMENTAL_OBSERVATIONS_LOANS_480CA6D6"
WHERE TRUE;
DELETE FROM "MART"."_INCREMENTAL_SNAPSHOTS_LOANS_480CA6D6"
WHERE TRUE;
MERGE INTO "MART"."LOANS" AS t
USING (SELECT * FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE" AS s WHERE (s._inc_wins = 1 AND s._inc_stored = 1 AND s._inc_edge = 0 OR s._inc_edge = 1 AND s._inc_gone = 0 AND s._inc_stored = 1 AND (s._inc_next IS DISTINCT FROM s._inc_was_until OR s._inc_origin = 3) OR s._inc_edge = 1 AND s._inc_gone = 0 AND s._inc_stored = 0)) AS s
ON t."id" = s."id" AND t."_VALID_FROM" = s._inc_at
WHEN MATCHED AND s._inc_wins = 1 AND s._inc_stored = 1 AND s._inc_edge = 0 THEN DELETE
WHEN MATCHED AND s._inc_edge = 1 AND s._inc_gone = 0 AND s._inc_stored = 1 AND (s._inc_next IS DISTINCT FROM s._inc_was_until OR s._inc_origin = 3) THEN UPDATE SET "_VALID_UNTIL" = s._inc_next, "_IS_CURRENT" = (s._inc_next IS NULL)
WHEN NOT MATCHED AND s._inc_edge = 1 AND s._inc_gone = 0 AND s._inc_stored = 0 THEN INSERT ("id", "day", "rev", "op", "_VALID_FROM", "_VALID_UNTIL", "_IS_CURRENT") VALUES (s."id", s."day", s."rev", s."op", s._inc_time, s._inc_next, (s._inc_next IS NULL));
INSERT INTO "MART"."_INCREMENTAL_OBSERVATIONS_LOANS_480CA6D6" ("id", "rev", "_INC_TIME", "_INC_GONE")
SELECT s."id", s."rev", s."_INC_TIME", s."_INC_GONE"
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE" AS s
WHERE s._inc_wins = 1 AND s._inc_origin <= 3 AND s._inc_known = 0 AND NOT (s._inc_edge = 1 AND s._inc_gone = 0);
INSERT INTO "MART"."_INCREMENTAL_SNAPSHOTS_LOANS_480CA6D6" ("_INC_TIME")
SELECT s."_INC_TIME"
FROM (
SELECT MIN(s._inc_time) AS _inc_time
FROM "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE" AS s
LEFT JOIN (SELECT DISTINCT o._inc_time AS _inc_at FROM "MART"."_INCREMENTAL_SNAPSHOTS_LOANS_480CA6D6" AS o) AS o ON o._inc_at = s._inc_at
WHERE s._inc_origin = 3 AND s._inc_fault = 0 AND o._inc_at IS NULL
GROUP BY s._inc_at
) AS s;

-- clean up
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_STAGE";
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_EVENTS";
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMES";
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_ENDS";
DROP TABLE IF EXISTS "MART"."_INCREMENTAL_WORK_877937FC36A6A700_TIMELINE";
