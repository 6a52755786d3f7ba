-- mart.loans: incremental (as compiled)
--   read      every row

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
) AS s;

-- guard
SELECT IF(COUNT(*) = 0, 0, raise_error('the batch has invalid rows; rows: ' || COUNT(*)))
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
SELECT IF(COUNT(*) = 0, 0, raise_error('the source has no valid rows; set Model.AllowEmpty if that can be right; rows: ' || COUNT(*)))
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
CREATE OR REPLACE TABLE `mart`.`loans`
TBLPROPERTIES ('delta.columnMapping.mode' = 'name') AS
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
) AS s;

-- guard
SELECT IF(COUNT(*) = 0, 0, raise_error('the batch has invalid rows; rows: ' || COUNT(*)))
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
  `id` BIGINT,
  `day` DATE,
  `rev` BIGINT,
  `op` STRING
)
TBLPROPERTIES ('delta.columnMapping.mode' = 'name');

-- write
INSERT INTO `mart`.`loans`
REPLACE WHERE TRUE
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
) AS s;

-- guard
SELECT IF(COUNT(*) = 0, 0, raise_error('the batch has invalid rows; rows: ' || COUNT(*)))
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
SELECT IF(COUNT(*) = 0, 0, raise_error('the source has no valid rows; set Model.AllowEmpty if that can be right; rows: ' || COUNT(*)))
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
CREATE TABLE `mart`.`_incremental_work_877937fc36a6a700_copy_target` (
  `id` BIGINT,
  `day` DATE,
  `rev` BIGINT,
  `op` STRING
)
TBLPROPERTIES ('delta.columnMapping.mode' = 'name') ;
INSERT INTO `mart`.`_incremental_work_877937fc36a6a700_copy_target`
REPLACE WHERE TRUE
SELECT s.`id`, s.`day`, s.`rev`, s.`op`
FROM (
SELECT *
FROM (
  SELECT s.`id`, s.`day`, s.`rev`, s.`op`, 'inserted' AS _inc_verdict, '' AS _inc_reason
  FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s
WHERE s._inc_verdict = 'inserted'
) AS s;

-- write
INSERT INTO `mart`.`loans`
REPLACE WHERE TRUE
SELECT s.`id`, s.`day`, s.`rev`, s.`op`
FROM `mart`.`_incremental_work_877937fc36a6a700_copy_target` AS s;

-- clean up
DROP TABLE IF EXISTS `mart`.`_incremental_work_877937fc36a6a700_stage`;
DROP TABLE IF EXISTS `mart`.`_incremental_work_877937fc36a6a700_copy_target`;
