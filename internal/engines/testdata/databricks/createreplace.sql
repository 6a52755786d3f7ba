-- mart.loans: incremental (as compiled)
--   read      every row

-- stage
CREATE TABLE `mart`.`_incremental_work_877937fc36a6a700_stage` (
  `id` BIGINT,
  `day` DATE,
  `rev` BIGINT
)
TBLPROPERTIES ('delta.columnMapping.mode' = 'name') ;
INSERT INTO `mart`.`_incremental_work_877937fc36a6a700_stage` (`id`, `day`, `rev`)
SELECT s.`id`, s.`day`, s.`rev`
FROM (
SELECT * FROM `mart`.`changes`
) AS s;

-- guard
SELECT IF(COUNT(*) = 0, 0, raise_error('the batch has invalid rows; rows: ' || COUNT(*)))
FROM (
SELECT 1 AS one FROM (
SELECT * FROM (
SELECT s.`id`, s.`day`, s.`rev`, 'inserted' AS _inc_verdict, '' AS _inc_reason
FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;
SELECT IF(COUNT(*) = 0, 0, raise_error('the source has no valid rows; set Model.AllowEmpty if that can be right; rows: ' || COUNT(*)))
FROM (
SELECT n FROM (SELECT COUNT(CASE WHEN NOT (s._inc_verdict = 'rejected') THEN 1 END) AS n FROM (
SELECT s.`id`, s.`day`, s.`rev`, 'inserted' AS _inc_verdict, '' AS _inc_reason
FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s) AS s
WHERE n = 0 AND EXISTS (SELECT 1 FROM `mart`.`loans` AS t)
) AS offenders;

-- write
CREATE OR REPLACE TABLE `mart`.`loans`
TBLPROPERTIES ('delta.columnMapping.mode' = 'name') AS
SELECT s.`id`, s.`day`, s.`rev`
FROM (
SELECT * FROM (
SELECT s.`id`, s.`day`, s.`rev`, 'inserted' AS _inc_verdict, '' AS _inc_reason
FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s WHERE s._inc_verdict = 'inserted'
) AS s;

-- clean up
DROP TABLE IF EXISTS `mart`.`_incremental_work_877937fc36a6a700_stage`;
