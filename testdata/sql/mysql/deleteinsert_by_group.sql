-- mart.loans: incremental (as compiled)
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

-- write
DELETE `mart`.`loans` FROM `mart`.`loans`
JOIN (SELECT DISTINCT s.`day` FROM (
SELECT *
FROM (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`, 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM `mart`.`_incremental_work_stage` AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s) AS s ON `mart`.`loans`.`day` <=> s.`day`;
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
  INDEX `loans_day_eb5af8` (`day`)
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
