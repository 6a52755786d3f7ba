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

-- classify
CREATE TABLE `mart`.`_incremental_work_877937fc36a6a700_verdicts` 
TBLPROPERTIES ('delta.columnMapping.mode' = 'name') AS
SELECT s.`id`, s.`day`, s.`rev`, s._inc_reason, s._inc_copy + s._inc_stored AS _inc_number,
  CASE WHEN s._inc_verdict = 'inserted' AND s._inc_copy + s._inc_stored <= s._inc_stored THEN 'unchanged' ELSE s._inc_verdict END AS _inc_verdict
FROM (
SELECT * FROM (
SELECT s.*,
  SUM(s._inc_old) OVER (PARTITION BY s.`id`, s.`day`, s.`rev`) AS _inc_stored,
  ROW_NUMBER() OVER (PARTITION BY s.`id`, s.`day`, s.`rev` ORDER BY s._inc_old) AS _inc_copy
FROM (
SELECT s.`id`, s.`day`, s.`rev`, s._inc_verdict, s._inc_reason, 0 AS _inc_old FROM (
SELECT s.`id`, s.`day`, s.`rev`, 'inserted' AS _inc_verdict, '' AS _inc_reason
FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s
UNION ALL
SELECT t.`id`, t.`day`, t.`rev`, NULL, NULL, 1 FROM `mart`.`loans` AS t
) AS s
) AS s WHERE s._inc_old = 0
) AS s;

-- guard
SELECT IF(COUNT(*) = 0, 0, raise_error('the batch has invalid rows; rows: ' || COUNT(*)))
FROM (
SELECT 1 AS one FROM (
SELECT * FROM `mart`.`_incremental_work_877937fc36a6a700_verdicts` AS s WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;

-- write
INSERT INTO `mart`.`loans` (`id`, `day`, `rev`)
SELECT s.`id`, s.`day`, s.`rev`
FROM (
SELECT * FROM (
SELECT * FROM (
SELECT s.*,
  SUM(s._inc_old) OVER (PARTITION BY s.`id`, s.`day`, s.`rev`) AS _inc_stored,
  ROW_NUMBER() OVER (PARTITION BY s.`id`, s.`day`, s.`rev` ORDER BY s._inc_old) AS _inc_copy
FROM (
SELECT s.`id`, s.`day`, s.`rev`, s._inc_number, 0 AS _inc_old FROM (
SELECT * FROM `mart`.`_incremental_work_877937fc36a6a700_verdicts` AS s WHERE s._inc_verdict = 'inserted'
) AS s
UNION ALL
SELECT t.`id`, t.`day`, t.`rev`, NULL, 1 FROM `mart`.`loans` AS t
) AS s
) AS s WHERE s._inc_old = 0
) AS s WHERE s._inc_number > s._inc_stored
) AS s;

-- clean up
DROP TABLE IF EXISTS `mart`.`_incremental_work_877937fc36a6a700_stage`;
DROP TABLE IF EXISTS `mart`.`_incremental_work_877937fc36a6a700_verdicts`;
