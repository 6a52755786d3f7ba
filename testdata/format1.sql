-- A SQLite database in stored format 1. Do not edit it.
CREATE TABLE "_incremental_groups_regrouped_3f873287" (
  "id" INTEGER,
  "day" DATE
);
CREATE TABLE "_incremental_observations_snapshots_f4f8db26" (
  "id" INTEGER,
  "_inc_time" INTEGER,
  "_inc_gone" INTEGER,
  "rev" INTEGER
);
CREATE TABLE "_incremental_observations_versions_6126fcb6" (
  "id" INTEGER,
  "_inc_time" INTEGER,
  "_inc_gone" INTEGER,
  "shop" INTEGER,
  "rev" INTEGER,
  "seq" INTEGER,
  "day" DATE,
  "op" TEXT
);
CREATE TABLE "_incremental_runs" (
  "id" TEXT,
  "position" INTEGER,
  "run_id" TEXT,
  "failed" INTEGER,
  "report" TEXT
);
CREATE TABLE "_incremental_snapshots_snapshots_f4f8db26" (
  "_inc_time" INTEGER
);
CREATE TABLE "_incremental_state" (
  "id" TEXT,
  "target" TEXT,
  "model" TEXT,
  "scope" TEXT,
  "format" INTEGER,
  "version" INTEGER,
  "token" TEXT,
  "has_rows" INTEGER,
  "document" TEXT
);
CREATE TABLE "_incremental_tombstones_flagged_4f23036b" (
  "shop" INTEGER,
  "id" INTEGER,
  "rev" INTEGER,
  "_inc_kept_0" INTEGER
);
CREATE TABLE "_incremental_tombstones_merged_30ebc9c2" (
  "id" INTEGER,
  "rev" INTEGER
);
CREATE TABLE changes (batch INTEGER, shop INTEGER, id INTEGER, rev INTEGER, n INTEGER, seq INTEGER, day DATE, op TEXT);
CREATE TABLE "daily" (
  "shop" INTEGER,
  "id" INTEGER,
  "rev" INTEGER,
  "n" INTEGER,
  "seq" INTEGER,
  "day" DATE,
  "op" TEXT
);
CREATE TABLE "flagged" (
  "shop" INTEGER,
  "id" INTEGER,
  "rev" INTEGER,
  "n" INTEGER,
  "seq" INTEGER,
  "day" DATE,
  "op" TEXT,
  "gone" BOOLEAN
);
CREATE TABLE "flagged_invalid" (
  "shop" INTEGER,
  "id" INTEGER,
  "rev" INTEGER,
  "n" INTEGER,
  "seq" INTEGER,
  "day" DATE,
  "op" TEXT,
  "_incremental_reason" TEXT,
  "_incremental_run_id" TEXT
);
CREATE TABLE "merged" (
  "shop" INTEGER,
  "id" INTEGER,
  "rev" INTEGER,
  "n" INTEGER,
  "seq" INTEGER,
  "op" TEXT
, "day" DATE);
CREATE TABLE "merged_invalid" (
  "shop" INTEGER,
  "id" INTEGER,
  "rev" INTEGER,
  "n" INTEGER,
  "seq" INTEGER,
  "day" DATE,
  "op" TEXT,
  "_incremental_reason" TEXT,
  "_incremental_run_id" TEXT
);
CREATE TABLE "parts" (
  "shop" INTEGER,
  "id" INTEGER,
  "rev" INTEGER,
  "n" INTEGER,
  "seq" INTEGER,
  "day" DATE,
  "op" TEXT
);
CREATE TABLE "regrouped" (
  "shop" INTEGER,
  "id" INTEGER,
  "rev" INTEGER,
  "n" INTEGER,
  "seq" INTEGER,
  "day" DATE,
  "op" TEXT
);
CREATE TABLE "snapshots" (
  "id" INTEGER,
  "rev" INTEGER,
  "n" INTEGER,
  "_valid_from" INTEGER,
  "_valid_until" INTEGER,
  "_is_current" BOOLEAN
);
CREATE TABLE "versions" (
  "shop" INTEGER,
  "id" INTEGER,
  "rev" INTEGER,
  "n" INTEGER,
  "seq" INTEGER,
  "day" DATE,
  "op" TEXT,
  "_valid_from" INTEGER,
  "_valid_until" INTEGER,
  "_is_current" BOOLEAN
);
CREATE TABLE "versions_invalid" (
  "shop" INTEGER,
  "id" INTEGER,
  "rev" INTEGER,
  "n" INTEGER,
  "seq" INTEGER,
  "day" DATE,
  "op" TEXT,
  "_incremental_reason" TEXT,
  "_incremental_run_id" TEXT
);
CREATE INDEX "_incremental_groups_regrouped_3f873287_key" ON "_incremental_groups_regrouped_3f873287" ("id", "day");
CREATE INDEX "_incremental_observations_snapshots_f4f8db26_key" ON "_incremental_observations_snapshots_f4f8db26" ("id", "_inc_time");
CREATE INDEX "_incremental_observations_versions_6126fcb6_key" ON "_incremental_observations_versions_6126fcb6" ("id", "_inc_time");
CREATE INDEX "_incremental_runs_id" ON "_incremental_runs" ("id", "position");
CREATE INDEX "_incremental_snapshots_snapshots_f4f8db26_key" ON "_incremental_snapshots_snapshots_f4f8db26" ("_inc_time");
CREATE UNIQUE INDEX "_incremental_state_id" ON "_incremental_state" ("id");
CREATE INDEX "_incremental_tombstones_flagged_4f23036b_key" ON "_incremental_tombstones_flagged_4f23036b" ("shop", "id");
CREATE INDEX "_incremental_tombstones_merged_30ebc9c2_key" ON "_incremental_tombstones_merged_30ebc9c2" ("id");
CREATE INDEX "daily_day_1ab755" ON "daily" ("day");
CREATE UNIQUE INDEX "flagged_shop_id_527577" ON "flagged" ("shop", "id");
CREATE UNIQUE INDEX "merged_id_19af80" ON "merged" ("id");
CREATE INDEX "parts_day_1ab755" ON "parts" ("day");
CREATE INDEX "regrouped_day_1ab755" ON "regrouped" ("day");
CREATE UNIQUE INDEX "snapshots_id__valid_from_f08566" ON "snapshots" ("id", "_valid_from");
CREATE UNIQUE INDEX "versions_id__valid_from_f08566" ON "versions" ("id", "_valid_from");
INSERT INTO _incremental_groups_regrouped_3f873287 VALUES (NULL, '2026-01-02');
INSERT INTO _incremental_groups_regrouped_3f873287 VALUES (1, '2026-01-01');
INSERT INTO _incremental_groups_regrouped_3f873287 VALUES (1, '2026-01-02');
INSERT INTO _incremental_groups_regrouped_3f873287 VALUES (2, '2026-01-01');
INSERT INTO _incremental_observations_snapshots_f4f8db26 VALUES (1, 3, 0, 3);
INSERT INTO _incremental_observations_versions_6126fcb6 VALUES (1, 3, 0, 7, 3, 4, '2026-01-02', NULL);
INSERT INTO _incremental_observations_versions_6126fcb6 VALUES (2, 3, 1, 7, 3, 3, '2026-01-01', 'D');
INSERT INTO _incremental_runs VALUES ('30ebc9c256693981ba768b331fd86cec', 1798225992636242, 'ceznn2yef3fbcf4f', 0, '{"run_id":"ceznn2yef3fbcf4f","target":{"name":"merged"},"mode":"initial","reason":"the target does not exist","selected":"every row","mark":{"int":"4"},"counts":{"candidates":4,"inserted":1,"updated":0,"deleted":0,"unchanged":1,"stale":0,"superseded":2,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"started":"2026-01-03T12:00:00Z","duration":72502248,"steps":[{"step":"begin","duration":48971},{"step":"schema","duration":92563},{"step":"lock","duration":689972},{"step":"find state","duration":11817410},{"step":"inspect","duration":157124},{"step":"source","duration":94226},{"step":"create state","duration":11181478},{"step":"prepare","duration":585196},{"step":"verdicts","duration":13354218},{"step":"ranked","duration":9427346},{"step":"measure","duration":350727},{"step":"tally","duration":379992},{"step":"progress","duration":663462},{"step":"clear","duration":70131},{"step":"alter","duration":2604304},{"step":"write","duration":69059},{"step":"tombstones","duration":62617},{"step":"index","duration":121577}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('30ebc9c256693981ba768b331fd86cec', 1798225992752252, 'stored', 0, '{"run_id":"stored","target":{"name":"merged"},"mode":"incremental","reason":"the target has been loaded before","selected":"seq in [5, …)","range":{"from":{"int":"5"},"to":null},"mark":{"int":"5"},"counts":{"candidates":1,"inserted":0,"updated":0,"deleted":0,"unchanged":0,"stale":0,"superseded":0,"rejected":1,"removed":0,"closed":0,"skipped":0,"future":0},"rejected":[{"key":"id=NULL","reason":"the key holds a NULL; fill it in, or set NullSafe"}],"schema":[{"column":"day","to":"DATE","action":"added"}],"unfilled":["day"],"warnings":[{"kind":"redefined","message":"the source''s query changed; rows loaded before keep their old meaning until they are loaded again, as by a FullRefresh"},{"kind":"quarantine","message":"invalid rows were set aside in merged_invalid"}],"started":"2026-01-03T12:00:00Z","duration":89230530,"steps":[{"step":"begin","duration":17432},{"step":"schema","duration":47108},{"step":"lock","duration":11476772},{"step":"find state","duration":6861573},{"step":"read state","duration":209953},{"step":"read history","duration":107361},{"step":"inspect","duration":565778},{"step":"source","duration":3965573},{"step":"indexes","duration":6087154},{"step":"alter","duration":441436},{"step":"prepare","duration":4431695},{"step":"verdicts","duration":37533685},{"step":"ranked","duration":194103},{"step":"measure","duration":2811944},{"step":"tally","duration":498242},{"step":"sample","duration":3354719},{"step":"progress","duration":7229061},{"step":"quarantine","duration":299641}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('8c941e04b73b1cc2650aae65525eb191', 1798225992866877, 'stored', 0, '{"run_id":"stored","target":{"name":"flagged"},"mode":"initial","reason":"the target does not exist","selected":"every row","mark":{"int":"5"},"counts":{"candidates":5,"inserted":1,"updated":0,"deleted":0,"unchanged":1,"stale":0,"superseded":2,"rejected":1,"removed":0,"closed":0,"skipped":0,"future":0},"rejected":[{"key":"id=NULL","reason":"the key holds a NULL; fill it in, or set NullSafe"}],"warnings":[{"kind":"quarantine","message":"invalid rows were set aside in flagged_invalid"}],"started":"2026-01-03T12:00:00Z","duration":113673242,"steps":[{"step":"begin","duration":13616},{"step":"schema","duration":38533},{"step":"lock","duration":425216},{"step":"find state","duration":405930},{"step":"read state","duration":64231},{"step":"read history","duration":63458},{"step":"inspect","duration":178404},{"step":"source","duration":70111},{"step":"prepare","duration":3156039},{"step":"verdicts","duration":23914293},{"step":"ranked","duration":3078463},{"step":"measure","duration":611455},{"step":"tally","duration":2361159},{"step":"sample","duration":430636},{"step":"progress","duration":625019},{"step":"clear","duration":45305},{"step":"alter","duration":200636},{"step":"write","duration":62648},{"step":"tombstones","duration":50996},{"step":"late","duration":40249509},{"step":"index","duration":442638},{"step":"quarantine","duration":90860}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('6126fcb686b7ff33ba768b331fd86cec', 1798225992953113, 'stored', 0, '{"run_id":"stored","target":{"name":"versions"},"mode":"initial","reason":"the target does not exist","selected":"every row","mark":{"int":"5"},"counts":{"candidates":5,"inserted":2,"updated":0,"deleted":1,"unchanged":1,"stale":0,"superseded":0,"rejected":1,"removed":0,"closed":0,"skipped":0,"future":0},"rejected":[{"key":"id=NULL","reason":"the key holds a NULL; fill it in, or set NullSafe"}],"warnings":[{"kind":"quarantine","message":"invalid rows were set aside in versions_invalid"}],"started":"2026-01-03T12:00:00Z","duration":78321872,"steps":[{"step":"begin","duration":44363},{"step":"schema","duration":132568},{"step":"lock","duration":7726052},{"step":"find state","duration":671407},{"step":"read state","duration":109465},{"step":"read history","duration":65372},{"step":"inspect","duration":162986},{"step":"source","duration":162735},{"step":"prepare","duration":9618923},{"step":"stage","duration":196258},{"step":"measure","duration":157775},{"step":"events","duration":14576084},{"step":"timeline","duration":18744355},{"step":"tally","duration":3002850},{"step":"sample","duration":537716},{"step":"verdicts","duration":14221970},{"step":"progress","duration":1982381},{"step":"clear","duration":58910},{"step":"alter","duration":283611},{"step":"write","duration":88125},{"step":"observations","duration":1656781},{"step":"index","duration":142868},{"step":"quarantine","duration":70112}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('f4f8db26677819d1ba768b331fd86cec', 1798225993019565, 'stored', 0, '{"run_id":"stored","target":{"name":"snapshots"},"mode":"initial","reason":"the target does not exist","selected":"every row","counts":{"candidates":3,"inserted":2,"updated":0,"deleted":0,"unchanged":1,"stale":0,"superseded":0,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"started":"2026-01-03T12:00:00Z","duration":59200261,"steps":[{"step":"begin","duration":50385},{"step":"schema","duration":58319},{"step":"lock","duration":486571},{"step":"find state","duration":4846702},{"step":"read state","duration":4904741},{"step":"read history","duration":171110},{"step":"inspect","duration":7926977},{"step":"source","duration":238387},{"step":"prepare","duration":1040908},{"step":"stage","duration":193682},{"step":"measure","duration":63759},{"step":"events","duration":591167},{"step":"times","duration":3342417},{"step":"ends","duration":434833},{"step":"timeline","duration":3899179},{"step":"tally","duration":2944471},{"step":"progress","duration":616264},{"step":"clear","duration":76674},{"step":"alter","duration":2286651},{"step":"write","duration":133089},{"step":"observations","duration":4152012},{"step":"snapshots","duration":308477},{"step":"index","duration":262581}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('5989a6d705ea04dcba768b331fd86cec', 1798225993303730, 'stored', 0, '{"run_id":"stored","target":{"name":"daily"},"mode":"initial","reason":"the target does not exist","selected":"day in [2026-01-01, 2026-01-04)","range":{"from":{"date":"2026-01-01"},"to":{"date":"2026-01-04"}},"counts":{"candidates":5,"inserted":5,"updated":0,"deleted":0,"unchanged":0,"stale":0,"superseded":0,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"started":"2026-01-03T12:00:00Z","duration":279132286,"steps":[{"step":"begin","duration":1497133},{"step":"schema","duration":174797},{"step":"lock","duration":8722678},{"step":"find state","duration":1357932},{"step":"read state","duration":298749},{"step":"read history","duration":2540515},{"step":"inspect","duration":732703},{"step":"source","duration":212908},{"step":"stage","duration":23534451},{"step":"measure","duration":663621},{"step":"tally","duration":92980780},{"step":"sample","duration":28867173},{"step":"progress","duration":2314702},{"step":"alter","duration":12574006},{"step":"write","duration":48560825},{"step":"index","duration":258874},{"step":"clean up","duration":280504},{"step":"commit","duration":359984},{"step":"indexes","duration":459740},{"step":"count","duration":1155803}],"commits":3}');
INSERT INTO _incremental_runs VALUES ('6c08e1099bfe5497ba768b331fd86cec', 1798225993348275, 'stored', 0, '{"run_id":"stored","target":{"name":"parts"},"mode":"initial","reason":"the target does not exist","selected":"every row","counts":{"candidates":5,"inserted":5,"updated":0,"deleted":0,"unchanged":0,"stale":0,"superseded":0,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"partitions":2,"started":"2026-01-03T12:00:00Z","duration":40031180,"steps":[{"step":"begin","duration":12583},{"step":"schema","duration":44463},{"step":"lock","duration":403946},{"step":"find state","duration":284001},{"step":"read state","duration":45766},{"step":"read history","duration":33052},{"step":"inspect","duration":88757},{"step":"source","duration":45886},{"step":"select","duration":768669},{"step":"stage","duration":2732935},{"step":"measure","duration":104305},{"step":"tally","duration":1834233},{"step":"groups","duration":4000508},{"step":"progress","duration":1164870},{"step":"alter","duration":6963133},{"step":"write","duration":126025},{"step":"index","duration":157876}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('3f87328721161f17ba768b331fd86cec', 1798225993405670, 'stored', 0, '{"run_id":"stored","target":{"name":"regrouped"},"mode":"initial","reason":"the target does not exist","selected":"every row","mark":{"int":"5"},"counts":{"candidates":5,"inserted":5,"updated":0,"deleted":0,"unchanged":0,"stale":0,"superseded":0,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"partitions":2,"started":"2026-01-03T12:00:00Z","duration":56789057,"steps":[{"step":"begin","duration":36278},{"step":"schema","duration":188984},{"step":"lock","duration":7036050},{"step":"find state","duration":420247},{"step":"read state","duration":148598},{"step":"read history","duration":6788176},{"step":"inspect","duration":340307},{"step":"source","duration":150161},{"step":"arrivals","duration":84448},{"step":"changes","duration":245529},{"step":"select","duration":7439976},{"step":"stage","duration":646279},{"step":"measure","duration":54603},{"step":"tally","duration":84778},{"step":"groups","duration":1253717},{"step":"prepare","duration":254306},{"step":"verdicts","duration":4033711},{"step":"ranked","duration":7715772},{"step":"progress","duration":2183967},{"step":"alter","duration":261099},{"step":"write","duration":905345},{"step":"index","duration":1707416}],"commits":1}');
INSERT INTO _incremental_snapshots_snapshots_f4f8db26 VALUES (1);
INSERT INTO _incremental_snapshots_snapshots_f4f8db26 VALUES (3);
INSERT INTO _incremental_state VALUES ('30ebc9c256693981ba768b331fd86cec', 'merged', '', '', 1, 3, 'xiuz7s7deahgdhqm', 1, '{"progress":{"mark":{"int":"5"}},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"unfilled":{"day":[{"from":{"int":"4"},"to":{"int":"5"}}]},"key":"id","order":"rev","selector":"HighWater on seq","definition":"e64ea5b72df53215","redefined":"2026-01-03T12:00:00Z","run_id":"stored","recent":[{"duration":69845356,"candidates":1}]}');
INSERT INTO _incremental_state VALUES ('8c941e04b73b1cc2650aae65525eb191', 'flagged', 'feed', '"shop"="7"', 1, 1, 'xrkjtulbr2pfanyf', 1, '{"progress":{"mark":{"int":"5"}},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"key":"id","order":"rev","selector":"HighWater on seq","definition":"e64ea5b72df53215","run_id":"stored"}');
INSERT INTO _incremental_state VALUES ('6126fcb686b7ff33ba768b331fd86cec', 'versions', '', '', 1, 1, 'nhkhvf7ol2c4xo74', 1, '{"progress":{"mark":{"int":"5"}},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"key":"id","order":"rev","selector":"HighWater on seq","definition":"e64ea5b72df53215","run_id":"stored"}');
INSERT INTO _incremental_state VALUES ('f4f8db26677819d1ba768b331fd86cec', 'snapshots', '', '', 1, 1, 'jf5zwqsc2vadcm63', 1, '{"columns":[{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"}],"key":"id","order":"rev","definition":"08ee485f00256162","run_id":"stored"}');
INSERT INTO _incremental_state VALUES ('5989a6d705ea04dcba768b331fd86cec', 'daily', '', '', 1, 3, 'k2cvlhgtkgbh3fsp', 1, '{"progress":{"done":[{"from":{"time":"2026-01-01T00:00:00Z"},"to":{"time":"2026-01-03T00:00:00Z"}}]},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"selector":"Intervals on day","definition":"e64ea5b72df53215","run_id":"stored"}');
INSERT INTO _incremental_state VALUES ('6c08e1099bfe5497ba768b331fd86cec', 'parts', '', '', 1, 1, 'wdg75v634has4n32', 1, '{"progress":{"partitions":[{"values":[{"date":"2026-01-01"}],"max":{"int":"3"},"rows":3},{"values":[{"date":"2026-01-02"}],"max":{"int":"5"},"rows":2}]},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"selector":"Partitions on day","definition":"e64ea5b72df53215","run_id":"stored"}');
INSERT INTO _incremental_state VALUES ('3f87328721161f17ba768b331fd86cec', 'regrouped', '', '', 1, 1, 'ipwbjeatsp7avwlz', 1, '{"progress":{"mark":{"int":"5"}},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"selector":"Affected on day by seq","definition":"e64ea5b72df53215","run_id":"stored"}');
INSERT INTO _incremental_tombstones_flagged_4f23036b VALUES (7, 2, 3, 1);
INSERT INTO _incremental_tombstones_merged_30ebc9c2 VALUES (2, 3);
INSERT INTO changes VALUES (1, 7, 1, 1, 10, 1, '2026-01-01', NULL);
INSERT INTO changes VALUES (1, 7, 2, 1, 20, 2, '2026-01-01', NULL);
INSERT INTO changes VALUES (1, 7, 2, 3, 20, 3, '2026-01-01', 'D');
INSERT INTO changes VALUES (1, 7, 1, 3, 10, 4, '2026-01-02', NULL);
INSERT INTO changes VALUES (1, 7, NULL, 1, 0, 5, '2026-01-02', NULL);
INSERT INTO daily VALUES (7, 1, 1, 10, 1, '2026-01-01', NULL);
INSERT INTO daily VALUES (7, 2, 1, 20, 2, '2026-01-01', NULL);
INSERT INTO daily VALUES (7, 2, 3, 20, 3, '2026-01-01', 'D');
INSERT INTO daily VALUES (7, 1, 3, 10, 4, '2026-01-02', NULL);
INSERT INTO daily VALUES (7, NULL, 1, 0, 5, '2026-01-02', NULL);
INSERT INTO flagged VALUES (7, 1, 3, 10, 4, '2026-01-02', NULL, 0);
INSERT INTO flagged VALUES (7, 2, 3, 20, 2, '2026-01-01', NULL, 1);
INSERT INTO flagged_invalid VALUES (7, NULL, 1, 0, 5, '2026-01-02', NULL, 'the key holds a NULL; fill it in, or set NullSafe', 'stored');
INSERT INTO merged VALUES (7, 1, 3, 10, 4, NULL, NULL);
INSERT INTO merged_invalid VALUES (7, NULL, 1, 0, 5, '2026-01-02', NULL, 'the key holds a NULL; fill it in, or set NullSafe', 'stored');
INSERT INTO parts VALUES (7, 1, 1, 10, 1, '2026-01-01', NULL);
INSERT INTO parts VALUES (7, 2, 1, 20, 2, '2026-01-01', NULL);
INSERT INTO parts VALUES (7, 2, 3, 20, 3, '2026-01-01', 'D');
INSERT INTO parts VALUES (7, 1, 3, 10, 4, '2026-01-02', NULL);
INSERT INTO parts VALUES (7, NULL, 1, 0, 5, '2026-01-02', NULL);
INSERT INTO regrouped VALUES (7, 1, 1, 10, 1, '2026-01-01', NULL);
INSERT INTO regrouped VALUES (7, 2, 1, 20, 2, '2026-01-01', NULL);
INSERT INTO regrouped VALUES (7, 2, 3, 20, 3, '2026-01-01', 'D');
INSERT INTO regrouped VALUES (7, 1, 3, 10, 4, '2026-01-02', NULL);
INSERT INTO regrouped VALUES (7, NULL, 1, 0, 5, '2026-01-02', NULL);
INSERT INTO snapshots VALUES (1, 1, 10, 1, NULL, 1);
INSERT INTO snapshots VALUES (2, 1, 20, 1, 3, 0);
INSERT INTO versions VALUES (7, 1, 1, 10, 1, '2026-01-01', NULL, 1, NULL, 1);
INSERT INTO versions VALUES (7, 2, 1, 20, 2, '2026-01-01', NULL, 1, 3, 0);
INSERT INTO versions_invalid VALUES (7, NULL, 1, 0, 5, '2026-01-02', NULL, 'the key holds a NULL; fill it in, or set NullSafe', 'stored');
