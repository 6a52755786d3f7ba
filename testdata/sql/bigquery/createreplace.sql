-- mart.loans: incremental (as compiled)
--   read      every row

-- stage
CREATE TABLE `mart`.`_incremental_work_877937fc36a6a700_stage` (
  `id` INT64,
  `day` DATE,
  `rev` INT64,
  `op` STRING
)
OPTIONS (expiration_timestamp = TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL 2 DAY)) ;
INSERT INTO `mart`.`_incremental_work_877937fc36a6a700_stage` (`id`, `day`, `rev`, `op`)
SELECT s.`id`, s.`day`, s.`rev`, s.`op`
FROM (
SELECT * FROM `mart`.`changes`
) AS s;

-- guard
SELECT IF(COUNT(*) = 0, 0, ERROR('the batch has invalid rows; rows: ' || CAST(COUNT(*) AS STRING)))
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`, 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;
SELECT IF(COUNT(*) = 0, 0, ERROR('the source has no valid rows; set Model.AllowEmpty if that can be right; rows: ' || CAST(COUNT(*) AS STRING)))
FROM (
SELECT n
FROM (
  SELECT COUNT(CASE WHEN NOT (s._inc_verdict = 'rejected') THEN 1 END) AS n
  FROM (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`, 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s
) AS s
WHERE n = 0 AND EXISTS (SELECT 1 FROM `mart`.`loans` AS t)
) AS offenders;

-- define
CREATE OR REPLACE TABLE `mart`.`loans` (
  `id` INT64,
  `day` DATE,
  `rev` INT64,
  `op` STRING
) AS
SELECT s.`id`, s.`day`, s.`rev`, s.`op`
FROM (
SELECT *
FROM (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`, 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TABLE IF EXISTS `mart`.`_incremental_work_877937fc36a6a700_stage`;


-- mart.loans: initial (as compiled)
--   read      every row

-- stage
CREATE TABLE `mart`.`_incremental_work_877937fc36a6a700_stage` (
  `id` INT64,
  `day` DATE,
  `rev` INT64,
  `op` STRING
)
OPTIONS (expiration_timestamp = TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL 2 DAY)) ;
INSERT INTO `mart`.`_incremental_work_877937fc36a6a700_stage` (`id`, `day`, `rev`, `op`)
SELECT s.`id`, s.`day`, s.`rev`, s.`op`
FROM (
SELECT * FROM `mart`.`changes`
) AS s;

-- guard
SELECT IF(COUNT(*) = 0, 0, ERROR('the batch has invalid rows; rows: ' || CAST(COUNT(*) AS STRING)))
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`, 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;

-- define
CREATE TABLE `mart`.`loans` (
  `id` INT64,
  `day` DATE,
  `rev` INT64,
  `op` STRING
);

-- write
INSERT INTO `mart`.`loans` (`id`, `day`, `rev`, `op`)
SELECT s.`id`, s.`day`, s.`rev`, s.`op`
FROM (
SELECT *
FROM (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`, 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TABLE IF EXISTS `mart`.`_incremental_work_877937fc36a6a700_stage`;


-- mart.loans: full refresh (as compiled)
--   read      every row

-- stage
CREATE TABLE `mart`.`_incremental_work_877937fc36a6a700_stage` (
  `id` INT64,
  `day` DATE,
  `rev` INT64,
  `op` STRING
)
OPTIONS (expiration_timestamp = TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL 2 DAY)) ;
INSERT INTO `mart`.`_incremental_work_877937fc36a6a700_stage` (`id`, `day`, `rev`, `op`)
SELECT s.`id`, s.`day`, s.`rev`, s.`op`
FROM (
SELECT * FROM `mart`.`changes`
) AS s;

-- guard
SELECT IF(COUNT(*) = 0, 0, ERROR('the batch has invalid rows; rows: ' || CAST(COUNT(*) AS STRING)))
FROM (
SELECT 1 AS one FROM (
SELECT *
FROM (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`, 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s
WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;
SELECT IF(COUNT(*) = 0, 0, ERROR('the source has no valid rows; set Model.AllowEmpty if that can be right; rows: ' || CAST(COUNT(*) AS STRING)))
FROM (
SELECT n
FROM (
  SELECT COUNT(CASE WHEN NOT (s._inc_verdict = 'rejected') THEN 1 END) AS n
  FROM (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`, 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s
) AS s
WHERE n = 0 AND EXISTS (SELECT 1 FROM `mart`.`loans` AS t)
) AS offenders;

-- write
BEGIN TRANSACTION;
DELETE FROM `mart`.`loans`
WHERE TRUE;
INSERT INTO `mart`.`loans` (`id`, `day`, `rev`, `op`)
SELECT s.`id`, s.`day`, s.`rev`, s.`op`
FROM (
SELECT *
FROM (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`, 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;
COMMIT TRANSACTION;

-- clean up
DROP TABLE IF EXISTS `mart`.`_incremental_work_877937fc36a6a700_stage`;
