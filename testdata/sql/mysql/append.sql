-- mart.loans: incremental (as compiled)
--   read      rev in [7, …)

-- stage
CREATE TEMPORARY TABLE `mart`.`_incremental_work_stage` (
  `id` BIGINT,
  `day` DATE,
  `rev` BIGINT,
  `op` LONGTEXT
  /*!80023 , _inc_row_id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE PRIMARY KEY */ /*M! , _inc_row_id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE PRIMARY KEY */
) DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin ;
INSERT INTO `mart`.`_incremental_work_stage` (`id`, `day`, `rev`, `op`)
SELECT s.`id`, s.`day`, s.`rev`, s.`op`
FROM (
SELECT * FROM `mart`.`changes`
) AS s
WHERE (s.`rev` >= 7 OR s.`rev` IS NULL);

-- classify
CREATE TEMPORARY TABLE `mart`.`_incremental_work_verdicts` /*!80023 (_inc_row_id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE PRIMARY KEY) */ /*M! (_inc_row_id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE PRIMARY KEY) */ DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin AS
WITH _inc_candidates AS (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`, 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM `mart`.`_incremental_work_stage` AS s
),
_inc_batch_and_target AS (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`, s._inc_verdict, s._inc_reason, 0 AS _inc_in_target
  FROM _inc_candidates AS s
  UNION ALL
  SELECT t.`id`, t.`day`, t.`rev`, t.`op`, NULL, NULL, 1
  FROM `mart`.`loans` AS t
  WHERE (t.`rev` >= 7 OR t.`rev` IS NULL)
),
_inc_counted AS (
  -- Count the stored copies of each row, and number the incoming ones.
  SELECT
    s.*,
    SUM(s._inc_in_target) OVER (PARTITION BY s.`id`, s.`day`, s.`rev`, IF(LENGTH(s.`op`) > 255, CAST(SHA2(CAST(s.`op` AS BINARY), 512) AS BINARY), CAST(LEFT(CAST(s.`op` AS BINARY), 255) AS BINARY))) AS _inc_stored_copies,
    ROW_NUMBER() OVER (PARTITION BY s.`id`, s.`day`, s.`rev`, IF(LENGTH(s.`op`) > 255, CAST(SHA2(CAST(s.`op` AS BINARY), 512) AS BINARY), CAST(LEFT(CAST(s.`op` AS BINARY), 255) AS BINARY)) ORDER BY s._inc_in_target) AS _inc_copy
  FROM _inc_batch_and_target AS s
)
SELECT
  s.`id`, s.`day`, s.`rev`, s.`op`,
  s._inc_reason,
  s._inc_copy AS _inc_number,
  CASE
    WHEN s._inc_verdict = 'inserted' AND s._inc_copy <= s._inc_stored_copies THEN 'unchanged'
    ELSE s._inc_verdict
  END AS _inc_verdict
FROM _inc_counted AS s
WHERE s._inc_in_target = 0;

-- guard
SELECT ~0 + IF(COUNT(*) > 0, LENGTH('the cursor "rev" is NULL; fill it in, or set HighWater.Nulls'), 0)
FROM (
SELECT s.`id`, s.`day`, s.`rev`
FROM `mart`.`_incremental_work_stage` AS s
WHERE s.`rev` IS NULL
) AS offenders;
SELECT ~0 + IF(COUNT(*) > 0, LENGTH('the batch has invalid rows'), 0)
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM `mart`.`_incremental_work_verdicts` AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;

-- write
INSERT INTO `mart`.`loans` (`id`, `day`, `rev`, `op`)
SELECT s.`id`, s.`day`, s.`rev`, s.`op`
FROM (
SELECT *
FROM `mart`.`_incremental_work_verdicts` AS s
WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TEMPORARY TABLE IF EXISTS `mart`.`_incremental_work_stage`;
DROP TEMPORARY TABLE IF EXISTS `mart`.`_incremental_work_verdicts`;


-- mart.loans: initial (as compiled)
--   read      every row

-- stage
CREATE TEMPORARY TABLE `mart`.`_incremental_work_stage` (
  `id` BIGINT,
  `day` DATE,
  `rev` BIGINT,
  `op` LONGTEXT
  /*!80023 , _inc_row_id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE PRIMARY KEY */ /*M! , _inc_row_id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE PRIMARY KEY */
) DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin ;
INSERT INTO `mart`.`_incremental_work_stage` (`id`, `day`, `rev`, `op`)
SELECT s.`id`, s.`day`, s.`rev`, s.`op`
FROM (
SELECT * FROM `mart`.`changes`
) AS s;

-- guard
SELECT ~0 + IF(COUNT(*) > 0, LENGTH('the cursor "rev" is NULL; fill it in, or set HighWater.Nulls'), 0)
FROM (
SELECT s.`id`, s.`day`, s.`rev`
FROM `mart`.`_incremental_work_stage` AS s
WHERE s.`rev` IS NULL
) AS offenders;
SELECT ~0 + IF(COUNT(*) > 0, LENGTH('the batch has invalid rows'), 0)
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`, 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM `mart`.`_incremental_work_stage` AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;

-- define
CREATE TABLE `mart`.`loans` (
  `id` BIGINT,
  `day` DATE,
  `rev` BIGINT,
  `op` LONGTEXT,
  INDEX `loans_rev_faabea` (`rev`)
) DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

-- write
INSERT INTO `mart`.`loans` (`id`, `day`, `rev`, `op`)
SELECT s.`id`, s.`day`, s.`rev`, s.`op`
FROM (
SELECT *
FROM (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`, 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM `mart`.`_incremental_work_stage` AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TEMPORARY TABLE IF EXISTS `mart`.`_incremental_work_stage`;


-- mart.loans: full refresh (as compiled)
--   read      every row

-- stage
CREATE TEMPORARY TABLE `mart`.`_incremental_work_stage` (
  `id` BIGINT,
  `day` DATE,
  `rev` BIGINT,
  `op` LONGTEXT
  /*!80023 , _inc_row_id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE PRIMARY KEY */ /*M! , _inc_row_id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE PRIMARY KEY */
) DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin ;
INSERT INTO `mart`.`_incremental_work_stage` (`id`, `day`, `rev`, `op`)
SELECT s.`id`, s.`day`, s.`rev`, s.`op`
FROM (
SELECT * FROM `mart`.`changes`
) AS s;

-- guard
SELECT ~0 + IF(COUNT(*) > 0, LENGTH('the cursor "rev" is NULL; fill it in, or set HighWater.Nulls'), 0)
FROM (
SELECT s.`id`, s.`day`, s.`rev`
FROM `mart`.`_incremental_work_stage` AS s
WHERE s.`rev` IS NULL
) AS offenders;
SELECT ~0 + IF(COUNT(*) > 0, LENGTH('the batch has invalid rows'), 0)
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`, 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM `mart`.`_incremental_work_stage` AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;
SELECT ~0 + IF(COUNT(*) > 0, LENGTH('the source has no valid rows; set Model.AllowEmpty if that can be right'), 0)
FROM (
SELECT n
FROM (
  SELECT COUNT(CASE WHEN NOT (s._inc_verdict = 'rejected') THEN 1 END) AS n
  FROM (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`, 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM `mart`.`_incremental_work_stage` AS s
) AS s
) AS s
WHERE n = 0 AND EXISTS (SELECT 1 FROM `mart`.`loans` AS t)
) AS offenders;

-- write
DELETE FROM `mart`.`loans`
WHERE TRUE;
INSERT INTO `mart`.`loans` (`id`, `day`, `rev`, `op`)
SELECT s.`id`, s.`day`, s.`rev`, s.`op`
FROM (
SELECT *
FROM (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`, 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM `mart`.`_incremental_work_stage` AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TEMPORARY TABLE IF EXISTS `mart`.`_incremental_work_stage`;
