-- mart.loans: incremental (as compiled)
--   read      every row

-- stage
CREATE TABLE `mart`.`_incremental_work_877937fc36a6a700_stage` (
  `id` INT64,
  `day` DATE,
  `rev` INT64
)
OPTIONS (expiration_timestamp = TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL 2 DAY)) ;
INSERT INTO `mart`.`_incremental_work_877937fc36a6a700_stage` (`id`, `day`, `rev`)
SELECT s.`id`, s.`day`, s.`rev`
FROM (
SELECT * FROM `mart`.`changes`
) AS s;

-- guard
SELECT IF(COUNT(*) = 0, 0, ERROR('the batch has invalid rows; rows: ' || CAST(COUNT(*) AS STRING)))
FROM (
SELECT 1 AS one FROM (
SELECT * FROM (
SELECT s.`id`, s.`day`, s.`rev`, 'inserted' AS _inc_verdict, '' AS _inc_reason
FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;

-- write
BEGIN TRANSACTION;
MERGE INTO `mart`.`loans` AS t
USING (SELECT * FROM (SELECT DISTINCT s.`id` FROM (
SELECT * FROM (
SELECT s.`id`, s.`day`, s.`rev`, 'inserted' AS _inc_verdict, '' AS _inc_reason
FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s WHERE s._inc_verdict = 'inserted'
) AS s) AS s WHERE TRUE) AS s
ON COALESCE(t.`id`, 0) = COALESCE(s.`id`, 0) AND (t.`id` IS NULL) = (s.`id` IS NULL)
WHEN MATCHED AND TRUE THEN DELETE;
INSERT INTO `mart`.`loans` (`id`, `day`, `rev`)
SELECT s.`id`, s.`day`, s.`rev`
FROM (
SELECT * FROM (
SELECT s.`id`, s.`day`, s.`rev`, 'inserted' AS _inc_verdict, '' AS _inc_reason
FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s WHERE s._inc_verdict = 'inserted'
) AS s;
COMMIT TRANSACTION;

-- clean up
DROP TABLE IF EXISTS `mart`.`_incremental_work_877937fc36a6a700_stage`;
