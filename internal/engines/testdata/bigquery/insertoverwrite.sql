-- mart.loans: incremental (as compiled)
--   read      day = [2026-03-02]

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
) AS s
WHERE s.`day` = DATE '2026-03-02';

-- guard
SELECT IF(COUNT(*) = 0, 0, ERROR('the batch has invalid rows; rows: ' || CAST(COUNT(*) AS STRING)))
FROM (
SELECT 1 AS one FROM (
SELECT * FROM (
SELECT s.`id`, s.`day`, s.`rev`, CASE WHEN CASE WHEN CASE WHEN s.`day` = DATE '2026-03-02' THEN 1 ELSE 0 END = 0 THEN 1 ELSE 0 END > 0 THEN 'rejected' ELSE 'inserted' END AS _inc_verdict, CASE CASE WHEN CASE WHEN s.`day` = DATE '2026-03-02' THEN 1 ELSE 0 END = 0 THEN 1 ELSE 0 END WHEN 1 THEN 'in the target\x27s types, the row falls outside what is replaced; give the target the source\x27s precision' ELSE '' END AS _inc_reason
FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s WHERE s._inc_verdict = 'rejected'
) AS s
) AS offenders;

-- write
MERGE INTO `mart`.`loans` AS t
USING (
SELECT * FROM (
SELECT s.`id`, s.`day`, s.`rev`, CASE WHEN CASE WHEN CASE WHEN s.`day` = DATE '2026-03-02' THEN 1 ELSE 0 END = 0 THEN 1 ELSE 0 END > 0 THEN 'rejected' ELSE 'inserted' END AS _inc_verdict, CASE CASE WHEN CASE WHEN s.`day` = DATE '2026-03-02' THEN 1 ELSE 0 END = 0 THEN 1 ELSE 0 END WHEN 1 THEN 'in the target\x27s types, the row falls outside what is replaced; give the target the source\x27s precision' ELSE '' END AS _inc_reason
FROM `mart`.`_incremental_work_877937fc36a6a700_stage` AS s
) AS s WHERE s._inc_verdict = 'inserted'
) AS s
ON FALSE
WHEN NOT MATCHED BY SOURCE AND t.`day` = DATE '2026-03-02' THEN DELETE
WHEN NOT MATCHED THEN INSERT (`id`, `day`, `rev`) VALUES (s.`id`, s.`day`, s.`rev`);

-- clean up
DROP TABLE IF EXISTS `mart`.`_incremental_work_877937fc36a6a700_stage`;
