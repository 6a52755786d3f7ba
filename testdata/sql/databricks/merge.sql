-- mart.loans: incremental (as compiled)
--   read      rev in [7, …)

-- prepare
CREATE TABLE IF NOT EXISTS `mart`.`_incremental_tombstones_loans_98321edb` (
  `id` BIGINT,
  `rev` BIGINT
)
TBLPROPERTIES ('delta.columnMapping.mode' = 'name');

-- stage
CREATE TABLE `mart`.`_incremental_work_877937fc36a6a700_stage` (
  `id` BIGINT,
  `day` DATE,
  `rev` BIGINT,
  `op` STRING
)
TBLPROPERTIES ('delta.columnMapping.mode' = 'name') ;
INSERT INTO `mart`.`_incremental_work_877937fc36a6a700_stage` (`id`, `day`, `rev`, `op`)
SELECT s.`id`, s.`day`, s.`rev`, s.`op`
FROM (
SELECT * FROM `mart`.`changes`
) AS s
WHERE (s.`rev` >= 7 OR s.`rev` IS NULL);

-- classify
CREATE TABLE `mart`.`_incremental_work_877937fc36a6a700_verdicts` 
TBLPROPERTIES ('delta.columnMapping.mode' = 'name') AS
WITH _inc_candidates AS (
  SELECT
    s.`id`, s.`day`, s.`rev`, s.`op`,
    CASE WHEN s.`id` IS NULL THEN 1 WHEN s.`rev` IS NULL THEN 2 ELSE 0 END AS _inc_fault,
    CASE WHEN UPPER(TRIM(s.`op`)) = UPPER('D') THEN 1 ELSE 0 END AS _inc_deleted
  FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
),
_inc_judged AS (
  -- Compare each row with what is stored for its key.
  SELECT
    s.*,
    COALESCE(t._inc_found, 0) AS _inc_found,
    CASE WHEN g._inc_found IS NULL THEN 0 WHEN s.`rev` = g.`rev` THEN 2 ELSE 1 END AS _inc_tombstone,
    CASE
      WHEN s._inc_fault > 0 THEN 'rejected'
      WHEN s.`rev` < t.`rev` THEN 'stale'
      WHEN t._inc_found = 1 AND s.`rev` = t.`rev` AND s._inc_deleted = 0 AND NOT ((s.`day` IS DISTINCT FROM t.`day` OR CAST(s.`op` AS BINARY) IS DISTINCT FROM CAST(t.`op` AS BINARY))) THEN 'unchanged'
      WHEN t._inc_found = 1 AND s.`rev` = t.`rev` THEN 'rejected'
      WHEN t._inc_found = 1 THEN CASE WHEN s._inc_deleted = 1 THEN 'deleted' ELSE 'updated' END
      WHEN s.`rev` < g.`rev` THEN 'stale'
      WHEN s.`rev` = g.`rev` AND s._inc_deleted = 0 THEN 'rejected'
      ELSE CASE WHEN s._inc_deleted = 1 THEN 'unchanged' ELSE 'inserted' END
    END AS _inc_verdict
  FROM _inc_candidates AS s
  LEFT JOIN (SELECT t.*, 1 AS _inc_found FROM `mart`.`loans` AS t WHERE TRUE) AS t ON t.`id` = s.`id`
  LEFT JOIN (SELECT t.*, 1 AS _inc_found FROM `mart`.`_incremental_tombstones_loans_98321edb` AS t WHERE TRUE) AS g ON g.`id` = s.`id`
),
_inc_ranked AS (
  -- Order the rows of each key, newest first.
  SELECT
    s.*,
    RANK() OVER (PARTITION BY s.`id`, s._inc_fault ORDER BY s.`rev` DESC) AS _inc_revision,
    RANK() OVER (PARTITION BY s.`id`, s._inc_fault ORDER BY s.`rev` DESC, s._inc_deleted DESC, CASE WHEN s._inc_deleted = 1 THEN NULL ELSE s.`day` END DESC, CAST(CASE WHEN s._inc_deleted = 1 THEN NULL ELSE s.`op` END AS BINARY) DESC) AS _inc_variant,
    ROW_NUMBER() OVER (PARTITION BY s.`id`, s._inc_fault ORDER BY s.`rev` DESC, s._inc_deleted DESC, CASE WHEN s._inc_deleted = 1 THEN NULL ELSE s.`day` END DESC, CAST(CASE WHEN s._inc_deleted = 1 THEN NULL ELSE s.`op` END AS BINARY) DESC) AS _inc_place
  FROM _inc_judged AS s
),
_inc_conflicts AS (
  -- Find the keys whose newest rows disagree.
  SELECT
    s.*,
    MAX(CASE WHEN s._inc_revision = 1 THEN s._inc_variant END) OVER (PARTITION BY s.`id`, s._inc_fault) AS _inc_variants
  FROM _inc_ranked AS s
)
SELECT
  s.`id`, s.`day`, s.`rev`, s.`op`,
  s._inc_found,
  s._inc_tombstone,
  s._inc_deleted,
  s._inc_fault AS _inc_fault,
  CASE
    WHEN (s._inc_fault > 0 OR s._inc_revision = 1 AND s._inc_variants > 1 AND NOT (s._inc_verdict = 'stale')) THEN 'rejected'
    WHEN s._inc_place > 1 THEN 'superseded'
    ELSE s._inc_verdict
  END AS _inc_verdict
FROM _inc_conflicts AS s;

-- guard
SELECT IF(COUNT(*) = 0, 0, raise_error('the cursor "rev" is NULL; fill it in, or set HighWater.Nulls; rows: ' || COUNT(*)))
FROM (
SELECT s.`id`
FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
WHERE s.`rev` IS NULL
) AS offenders;
SELECT IF(COUNT(*) = 0, 0, raise_error('the batch has invalid rows; rows: ' || COUNT(*)))
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT
    s.*,
    CASE s._inc_fault WHEN 1 THEN 'the key holds a NULL; fill it in, or set NullSafe' WHEN 2 THEN 'the revision "rev" is NULL; fill it in' ELSE 'the key has different rows at the same revision; add a tie-breaking column to Revision, or choose a side with OnTie' END AS _inc_reason
  FROM `mart`.`_incremental_work_877937fc36a6a700_verdicts` AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;

-- write
MERGE INTO `mart`.`loans` AS t
USING (SELECT * FROM `mart`.`_incremental_work_877937fc36a6a700_verdicts` AS s WHERE (s._inc_verdict = 'deleted' OR (s._inc_verdict = 'inserted' OR s._inc_verdict = 'updated') AND s._inc_found = 1 OR s._inc_verdict = 'inserted' AND s._inc_found = 0)) AS s
ON t.`id` = s.`id` AND (s._inc_found = 0 OR NOT COALESCE((s.`rev` < t.`rev` OR s.`rev` = t.`rev`), FALSE))
WHEN MATCHED AND s._inc_verdict = 'deleted' THEN DELETE
WHEN MATCHED AND (s._inc_verdict = 'inserted' OR s._inc_verdict = 'updated') AND s._inc_found = 1 THEN UPDATE SET `rev` = s.`rev`, `day` = s.`day`, `op` = s.`op`
WHEN NOT MATCHED AND s._inc_verdict = 'inserted' AND s._inc_found = 0 THEN INSERT (`id`, `day`, `rev`, `op`) VALUES (s.`id`, s.`day`, s.`rev`, s.`op`);
MERGE INTO `mart`.`_incremental_tombstones_loans_98321edb` AS t
USING (SELECT * FROM `mart`.`_incremental_work_877937fc36a6a700_verdicts` AS s WHERE ((s._inc_verdict = 'inserted' OR s._inc_verdict = 'updated') AND s._inc_tombstone <> 0 OR s._inc_deleted = 1 AND (s._inc_verdict = 'deleted' OR s._inc_verdict = 'unchanged') AND s._inc_tombstone = 1 OR s._inc_deleted = 1 AND (s._inc_verdict = 'deleted' OR s._inc_verdict = 'unchanged') AND s._inc_tombstone = 0)) AS s
ON t.`id` = s.`id`
WHEN MATCHED AND (s._inc_verdict = 'inserted' OR s._inc_verdict = 'updated') AND s._inc_tombstone <> 0 THEN DELETE
WHEN MATCHED AND s._inc_deleted = 1 AND (s._inc_verdict = 'deleted' OR s._inc_verdict = 'unchanged') AND s._inc_tombstone = 1 THEN UPDATE SET `rev` = s.`rev`
WHEN NOT MATCHED AND s._inc_deleted = 1 AND (s._inc_verdict = 'deleted' OR s._inc_verdict = 'unchanged') AND s._inc_tombstone = 0 THEN INSERT (`id`, `rev`) VALUES (s.`id`, s.`rev`);

-- clean up
DROP TABLE IF EXISTS `mart`.`_incremental_work_877937fc36a6a700_stage`;
DROP TABLE IF EXISTS `mart`.`_incremental_work_877937fc36a6a700_verdicts`;


-- mart.loans: initial (as compiled)
--   read      every row

-- prepare
CREATE TABLE IF NOT EXISTS `mart`.`_incremental_tombstones_loans_98321edb` (
  `id` BIGINT,
  `rev` BIGINT
)
TBLPROPERTIES ('delta.columnMapping.mode' = 'name');

-- classify
CREATE TABLE `mart`.`_incremental_work_877937fc36a6a700_verdicts` 
TBLPROPERTIES ('delta.columnMapping.mode' = 'name') AS
WITH _inc_candidates AS (
  SELECT
    s.`id`, s.`day`, s.`rev`, s.`op`,
    CASE WHEN s.`id` IS NULL THEN 1 WHEN s.`rev` IS NULL THEN 2 ELSE 0 END AS _inc_fault,
    CASE WHEN UPPER(TRIM(s.`op`)) = UPPER('D') THEN 1 ELSE 0 END AS _inc_deleted
  FROM (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`
  FROM (
SELECT * FROM `mart`.`changes`
) AS s
) AS s
),
_inc_judged AS (
  -- Compare each row with what is stored for its key.
  SELECT
    s.*,
    0 AS _inc_found,
    0 AS _inc_tombstone,
    CASE
      WHEN s._inc_fault > 0 THEN 'rejected'
      ELSE CASE WHEN s._inc_deleted = 1 THEN 'unchanged' ELSE 'inserted' END
    END AS _inc_verdict
  FROM _inc_candidates AS s
),
_inc_ranked AS (
  -- Order the rows of each key, newest first.
  SELECT
    s.*,
    RANK() OVER (PARTITION BY s.`id`, s._inc_fault ORDER BY s.`rev` DESC) AS _inc_revision,
    RANK() OVER (PARTITION BY s.`id`, s._inc_fault ORDER BY s.`rev` DESC, s._inc_deleted DESC, CASE WHEN s._inc_deleted = 1 THEN NULL ELSE s.`day` END DESC, CAST(CASE WHEN s._inc_deleted = 1 THEN NULL ELSE s.`op` END AS BINARY) DESC) AS _inc_variant,
    ROW_NUMBER() OVER (PARTITION BY s.`id`, s._inc_fault ORDER BY s.`rev` DESC, s._inc_deleted DESC, CASE WHEN s._inc_deleted = 1 THEN NULL ELSE s.`day` END DESC, CAST(CASE WHEN s._inc_deleted = 1 THEN NULL ELSE s.`op` END AS BINARY) DESC) AS _inc_place
  FROM _inc_judged AS s
),
_inc_conflicts AS (
  -- Find the keys whose newest rows disagree.
  SELECT
    s.*,
    MAX(CASE WHEN s._inc_revision = 1 THEN s._inc_variant END) OVER (PARTITION BY s.`id`, s._inc_fault) AS _inc_variants
  FROM _inc_ranked AS s
)
SELECT
  s.`id`, s.`day`, s.`rev`, s.`op`,
  s._inc_found,
  s._inc_tombstone,
  s._inc_deleted,
  s._inc_fault AS _inc_fault,
  CASE
    WHEN (s._inc_fault > 0 OR s._inc_revision = 1 AND s._inc_variants > 1 AND NOT (s._inc_verdict = 'stale')) THEN 'rejected'
    WHEN s._inc_place > 1 THEN 'superseded'
    ELSE s._inc_verdict
  END AS _inc_verdict
FROM _inc_conflicts AS s;

-- guard
SELECT IF(COUNT(*) = 0, 0, raise_error('the cursor "rev" is NULL; fill it in, or set HighWater.Nulls; rows: ' || COUNT(*)))
FROM (
SELECT s.`id`
FROM (
  SELECT
    s.*,
    CASE s._inc_fault WHEN 1 THEN 'the key holds a NULL; fill it in, or set NullSafe' WHEN 2 THEN 'the revision "rev" is NULL; fill it in' ELSE 'the key has different rows at the same revision; add a tie-breaking column to Revision, or choose a side with OnTie' END AS _inc_reason
  FROM `mart`.`_incremental_work_877937fc36a6a700_verdicts` AS s
) AS s
WHERE s.`rev` IS NULL
) AS offenders;
SELECT IF(COUNT(*) = 0, 0, raise_error('the batch has invalid rows; rows: ' || COUNT(*)))
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT
    s.*,
    CASE s._inc_fault WHEN 1 THEN 'the key holds a NULL; fill it in, or set NullSafe' WHEN 2 THEN 'the revision "rev" is NULL; fill it in' ELSE 'the key has different rows at the same revision; add a tie-breaking column to Revision, or choose a side with OnTie' END AS _inc_reason
  FROM `mart`.`_incremental_work_877937fc36a6a700_verdicts` AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;

-- define
CREATE TABLE `mart`.`loans` (
  `id` BIGINT,
  `day` DATE,
  `rev` BIGINT,
  `op` STRING
)
TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
DELETE FROM `mart`.`_incremental_tombstones_loans_98321edb`
WHERE TRUE;

-- write
MERGE INTO `mart`.`loans` AS t
USING (SELECT * FROM `mart`.`_incremental_work_877937fc36a6a700_verdicts` AS s WHERE s._inc_verdict = 'inserted' AND s._inc_found = 0) AS s
ON t.`id` = s.`id`
WHEN NOT MATCHED AND s._inc_verdict = 'inserted' AND s._inc_found = 0 THEN INSERT (`id`, `day`, `rev`, `op`) VALUES (s.`id`, s.`day`, s.`rev`, s.`op`);
MERGE INTO `mart`.`_incremental_tombstones_loans_98321edb` AS t
USING (SELECT * FROM `mart`.`_incremental_work_877937fc36a6a700_verdicts` AS s WHERE s._inc_deleted = 1 AND (s._inc_verdict = 'deleted' OR s._inc_verdict = 'unchanged') AND s._inc_tombstone = 0) AS s
ON t.`id` = s.`id`
WHEN NOT MATCHED AND s._inc_deleted = 1 AND (s._inc_verdict = 'deleted' OR s._inc_verdict = 'unchanged') AND s._inc_tombstone = 0 THEN INSERT (`id`, `rev`) VALUES (s.`id`, s.`rev`);

-- clean up
DROP TABLE IF EXISTS `mart`.`_incremental_work_877937fc36a6a700_verdicts`;


-- mart.loans: full refresh (as compiled)
--   read      every row

-- prepare
CREATE TABLE IF NOT EXISTS `mart`.`_incremental_tombstones_loans_98321edb` (
  `id` BIGINT,
  `rev` BIGINT
)
TBLPROPERTIES ('delta.columnMapping.mode' = 'name');

-- classify
CREATE TABLE `mart`.`_incremental_work_877937fc36a6a700_verdicts` 
TBLPROPERTIES ('delta.columnMapping.mode' = 'name') AS
WITH _inc_candidates AS (
  SELECT
    s.`id`, s.`day`, s.`rev`, s.`op`,
    CASE WHEN s.`id` IS NULL THEN 1 WHEN s.`rev` IS NULL THEN 2 ELSE 0 END AS _inc_fault,
    CASE WHEN UPPER(TRIM(s.`op`)) = UPPER('D') THEN 1 ELSE 0 END AS _inc_deleted
  FROM (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`
  FROM (
SELECT * FROM `mart`.`changes`
) AS s
) AS s
),
_inc_judged AS (
  -- Compare each row with what is stored for its key.
  SELECT
    s.*,
    0 AS _inc_found,
    0 AS _inc_tombstone,
    CASE
      WHEN s._inc_fault > 0 THEN 'rejected'
      ELSE CASE WHEN s._inc_deleted = 1 THEN 'unchanged' ELSE 'inserted' END
    END AS _inc_verdict
  FROM _inc_candidates AS s
),
_inc_ranked AS (
  -- Order the rows of each key, newest first.
  SELECT
    s.*,
    RANK() OVER (PARTITION BY s.`id`, s._inc_fault ORDER BY s.`rev` DESC) AS _inc_revision,
    RANK() OVER (PARTITION BY s.`id`, s._inc_fault ORDER BY s.`rev` DESC, s._inc_deleted DESC, CASE WHEN s._inc_deleted = 1 THEN NULL ELSE s.`day` END DESC, CAST(CASE WHEN s._inc_deleted = 1 THEN NULL ELSE s.`op` END AS BINARY) DESC) AS _inc_variant,
    ROW_NUMBER() OVER (PARTITION BY s.`id`, s._inc_fault ORDER BY s.`rev` DESC, s._inc_deleted DESC, CASE WHEN s._inc_deleted = 1 THEN NULL ELSE s.`day` END DESC, CAST(CASE WHEN s._inc_deleted = 1 THEN NULL ELSE s.`op` END AS BINARY) DESC) AS _inc_place
  FROM _inc_judged AS s
),
_inc_conflicts AS (
  -- Find the keys whose newest rows disagree.
  SELECT
    s.*,
    MAX(CASE WHEN s._inc_revision = 1 THEN s._inc_variant END) OVER (PARTITION BY s.`id`, s._inc_fault) AS _inc_variants
  FROM _inc_ranked AS s
)
SELECT
  s.`id`, s.`day`, s.`rev`, s.`op`,
  s._inc_found,
  s._inc_tombstone,
  s._inc_deleted,
  s._inc_fault AS _inc_fault,
  CASE
    WHEN (s._inc_fault > 0 OR s._inc_revision = 1 AND s._inc_variants > 1 AND NOT (s._inc_verdict = 'stale')) THEN 'rejected'
    WHEN s._inc_place > 1 THEN 'superseded'
    ELSE s._inc_verdict
  END AS _inc_verdict
FROM _inc_conflicts AS s;

-- guard
SELECT IF(COUNT(*) = 0, 0, raise_error('the cursor "rev" is NULL; fill it in, or set HighWater.Nulls; rows: ' || COUNT(*)))
FROM (
SELECT s.`id`
FROM (
  SELECT
    s.*,
    CASE s._inc_fault WHEN 1 THEN 'the key holds a NULL; fill it in, or set NullSafe' WHEN 2 THEN 'the revision "rev" is NULL; fill it in' ELSE 'the key has different rows at the same revision; add a tie-breaking column to Revision, or choose a side with OnTie' END AS _inc_reason
  FROM `mart`.`_incremental_work_877937fc36a6a700_verdicts` AS s
) AS s
WHERE s.`rev` IS NULL
) AS offenders;
SELECT IF(COUNT(*) = 0, 0, raise_error('the batch has invalid rows; rows: ' || COUNT(*)))
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT
    s.*,
    CASE s._inc_fault WHEN 1 THEN 'the key holds a NULL; fill it in, or set NullSafe' WHEN 2 THEN 'the revision "rev" is NULL; fill it in' ELSE 'the key has different rows at the same revision; add a tie-breaking column to Revision, or choose a side with OnTie' END AS _inc_reason
  FROM `mart`.`_incremental_work_877937fc36a6a700_verdicts` AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;
SELECT IF(COUNT(*) = 0, 0, raise_error('the source has no valid rows; set Model.AllowEmpty if that can be right; rows: ' || COUNT(*)))
FROM (
SELECT n
FROM (
  SELECT COUNT(CASE WHEN NOT (s._inc_verdict = 'rejected') THEN 1 END) AS n
  FROM (
  SELECT
    s.*,
    CASE s._inc_fault WHEN 1 THEN 'the key holds a NULL; fill it in, or set NullSafe' WHEN 2 THEN 'the revision "rev" is NULL; fill it in' ELSE 'the key has different rows at the same revision; add a tie-breaking column to Revision, or choose a side with OnTie' END AS _inc_reason
  FROM `mart`.`_incremental_work_877937fc36a6a700_verdicts` AS s
) AS s
) AS s
WHERE n = 0 AND EXISTS (SELECT 1 FROM `mart`.`loans` AS t)
) AS offenders;

-- define
CREATE TABLE `mart`.`_incremental_work_877937fc36a6a700_copy_target` (
  `id` BIGINT,
  `day` DATE,
  `rev` BIGINT,
  `op` STRING
)
TBLPROPERTIES ('delta.columnMapping.mode' = 'name') ;
CREATE TABLE `mart`.`_incremental_work_877937fc36a6a700_copy_tombstones` (
  `id` BIGINT,
  `rev` BIGINT
)
TBLPROPERTIES ('delta.columnMapping.mode' = 'name') ;
MERGE INTO `mart`.`_incremental_work_877937fc36a6a700_copy_target` AS t
USING (SELECT * FROM `mart`.`_incremental_work_877937fc36a6a700_verdicts` AS s WHERE s._inc_verdict = 'inserted' AND s._inc_found = 0) AS s
ON t.`id` = s.`id`
WHEN NOT MATCHED AND s._inc_verdict = 'inserted' AND s._inc_found = 0 THEN INSERT (`id`, `day`, `rev`, `op`) VALUES (s.`id`, s.`day`, s.`rev`, s.`op`);
MERGE INTO `mart`.`_incremental_work_877937fc36a6a700_copy_tombstones` AS t
USING (SELECT * FROM `mart`.`_incremental_work_877937fc36a6a700_verdicts` AS s WHERE s._inc_deleted = 1 AND (s._inc_verdict = 'deleted' OR s._inc_verdict = 'unchanged') AND s._inc_tombstone = 0) AS s
ON t.`id` = s.`id`
WHEN NOT MATCHED AND s._inc_deleted = 1 AND (s._inc_verdict = 'deleted' OR s._inc_verdict = 'unchanged') AND s._inc_tombstone = 0 THEN INSERT (`id`, `rev`) VALUES (s.`id`, s.`rev`);

-- write
INSERT INTO `mart`.`loans`
REPLACE WHERE TRUE
SELECT s.`id`, s.`day`, s.`rev`, s.`op`
FROM `mart`.`_incremental_work_877937fc36a6a700_copy_target` AS s;
MERGE INTO `mart`.`_incremental_tombstones_loans_98321edb` AS t
USING (SELECT * FROM (
SELECT s.`id`, s.`rev`, 0 AS _inc_marker FROM `mart`.`_incremental_work_877937fc36a6a700_copy_tombstones` AS s
UNION ALL
SELECT CAST(NULL AS BIGINT), CAST(NULL AS BIGINT), 1
) AS s WHERE (s._inc_marker = 1 OR s._inc_marker = 0)) AS s
ON s._inc_marker = CASE WHEN t.`id` IS NULL OR t.`id` IS NOT NULL THEN 1 END
WHEN MATCHED AND s._inc_marker = 1 THEN DELETE
WHEN NOT MATCHED AND s._inc_marker = 0 THEN INSERT (`id`, `rev`) VALUES (s.`id`, s.`rev`);

-- clean up
DROP TABLE IF EXISTS `mart`.`_incremental_work_877937fc36a6a700_verdicts`;
DROP TABLE IF EXISTS `mart`.`_incremental_work_877937fc36a6a700_copy_target`;
DROP TABLE IF EXISTS `mart`.`_incremental_work_877937fc36a6a700_copy_tombstones`;
