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

-- write
MERGE INTO `mart`.`loans` AS t
USING (SELECT * FROM (
SELECT s.`id`, s.`day`, s.`rev`, 0 AS _inc_marker FROM (
SELECT * FROM (
SELECT s.`id`, s.`day`, s.`rev`, 'inserted' AS _inc_verdict, '' AS _inc_reason
FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s WHERE s._inc_verdict = 'inserted'
) AS s
UNION ALL
SELECT s.`id`, CAST(NULL AS DATE), CAST(NULL AS BIGINT), 1 FROM (SELECT DISTINCT s.`id` FROM (
SELECT * FROM (
SELECT s.`id`, s.`day`, s.`rev`, 'inserted' AS _inc_verdict, '' AS _inc_reason
FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s WHERE s._inc_verdict = 'inserted'
) AS s) AS s
) AS s WHERE (s._inc_marker = 1 OR s._inc_marker = 0)) AS s
ON s._inc_marker = CASE WHEN t.`id` IS NULL OR t.`id` IS NOT NULL THEN 1 END AND t.`id` <=> s.`id`
WHEN MATCHED AND s._inc_marker = 1 THEN DELETE
WHEN NOT MATCHED AND s._inc_marker = 0 THEN INSERT (`id`, `day`, `rev`) VALUES (s.`id`, s.`day`, s.`rev`);

-- clean up
DROP TABLE IF EXISTS `mart`.`_incremental_work_877937fc36a6a700_stage`;
