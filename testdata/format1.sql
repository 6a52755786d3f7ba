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
CREATE TABLE "_incremental_tombstones_flagged_ec93da3d" (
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
CREATE INDEX "_incremental_tombstones_flagged_ec93da3d_key" ON "_incremental_tombstones_flagged_ec93da3d" ("shop", "id");
CREATE INDEX "_incremental_tombstones_merged_30ebc9c2_key" ON "_incremental_tombstones_merged_30ebc9c2" ("id");
CREATE INDEX "daily_day_1ab755" ON "daily" ("day");
CREATE UNIQUE INDEX "flagged_shop_id_527577" ON "flagged" ("shop", "id");
CREATE UNIQUE INDEX "merged_id_323a16" ON "merged" ("id");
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
INSERT INTO _incremental_runs VALUES ('30ebc9c256693981ba768b331fd86cec', 1798249469400953, 'sftngvryw6uctdb6', 0, '{"run_id":"sftngvryw6uctdb6","target":{"name":"merged"},"mode":"initial","reason":"the target does not exist","selected":"every row","mark":{"int":"4"},"counts":{"candidates":4,"inserted":1,"updated":0,"deleted":0,"unchanged":1,"stale":0,"superseded":2,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"started":"2026-01-03T12:00:00Z","duration":25478631,"steps":[{"step":"begin","duration":11737},{"step":"schema","duration":36925},{"step":"lock","duration":247929},{"step":"find state","duration":6046528},{"step":"inspect","duration":124145},{"step":"source","duration":57676},{"step":"create state","duration":329251},{"step":"prepare","duration":146018},{"step":"verdicts","duration":479806},{"step":"ranked","duration":8468421},{"step":"measure","duration":156293},{"step":"tally","duration":136714},{"step":"progress","duration":7676949},{"step":"clear","duration":62073},{"step":"alter","duration":153489},{"step":"write","duration":68983},{"step":"tombstones","duration":24376},{"step":"index","duration":84046}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('30ebc9c256693981ba768b331fd86cec', 1798249469431391, 'stored', 0, '{"run_id":"stored","target":{"name":"merged"},"mode":"incremental","reason":"the target has been loaded before","selected":"seq in [5, …)","range":{"from":{"int":"5"},"to":null},"mark":{"int":"5"},"counts":{"candidates":1,"inserted":0,"updated":0,"deleted":0,"unchanged":0,"stale":0,"superseded":0,"rejected":1,"removed":0,"closed":0,"skipped":0,"future":0},"rejected":[{"key":"id=NULL","reason":"the key holds a NULL; fill it in, or set NullSafe"}],"schema":[{"column":"day","to":"DATE","action":"added"}],"unfilled":["day"],"warnings":[{"kind":"redefined","message":"the source''s query changed; rows loaded before keep their old meaning until they are loaded again, as by a FullRefresh"},{"kind":"quarantine","message":"invalid rows were set aside in merged_invalid"}],"started":"2026-01-03T12:00:00Z","duration":27063114,"steps":[{"step":"begin","duration":1473287},{"step":"schema","duration":25528},{"step":"lock","duration":357724},{"step":"find state","duration":262651},{"step":"read state","duration":73820},{"step":"read history","duration":63855},{"step":"inspect","duration":178957},{"step":"source","duration":32017},{"step":"indexes","duration":193849},{"step":"alter","duration":227759},{"step":"prepare","duration":323503},{"step":"verdicts","duration":13562898},{"step":"ranked","duration":4108306},{"step":"measure","duration":291705},{"step":"tally","duration":263563},{"step":"sample","duration":129403},{"step":"progress","duration":2756592},{"step":"quarantine","duration":97005}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('8c941e04b73b1cc2650aae65525eb191', 1798249469448546, 'stored', 0, '{"run_id":"stored","target":{"name":"flagged"},"mode":"initial","reason":"the target does not exist","selected":"every row","mark":{"int":"5"},"counts":{"candidates":5,"inserted":1,"updated":0,"deleted":0,"unchanged":1,"stale":0,"superseded":2,"rejected":1,"removed":0,"closed":0,"skipped":0,"future":0},"rejected":[{"key":"id=NULL","reason":"the key holds a NULL; fill it in, or set NullSafe"}],"warnings":[{"kind":"quarantine","message":"invalid rows were set aside in flagged_invalid"}],"started":"2026-01-03T12:00:00Z","duration":16605216,"steps":[{"step":"begin","duration":24777},{"step":"schema","duration":17977},{"step":"lock","duration":290153},{"step":"find state","duration":275060},{"step":"read state","duration":81933},{"step":"read history","duration":50054},{"step":"inspect","duration":83725},{"step":"source","duration":62183},{"step":"prepare","duration":3003381},{"step":"verdicts","duration":1313588},{"step":"ranked","duration":2314202},{"step":"measure","duration":5183621},{"step":"tally","duration":182823},{"step":"sample","duration":251095},{"step":"progress","duration":206557},{"step":"clear","duration":13249},{"step":"alter","duration":121031},{"step":"write","duration":20951},{"step":"tombstones","duration":56424},{"step":"late","duration":1697090},{"step":"index","duration":105137},{"step":"quarantine","duration":71997}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('6126fcb686b7ff33ba768b331fd86cec', 1798249469480671, 'stored', 0, '{"run_id":"stored","target":{"name":"versions"},"mode":"initial","reason":"the target does not exist","selected":"every row","mark":{"int":"5"},"counts":{"candidates":5,"inserted":2,"updated":0,"deleted":1,"unchanged":1,"stale":0,"superseded":0,"rejected":1,"removed":0,"closed":0,"skipped":0,"future":0},"rejected":[{"key":"id=NULL","reason":"the key holds a NULL; fill it in, or set NullSafe"}],"warnings":[{"kind":"quarantine","message":"invalid rows were set aside in versions_invalid"}],"started":"2026-01-03T12:00:00Z","duration":28331491,"steps":[{"step":"begin","duration":31958},{"step":"schema","duration":23646},{"step":"lock","duration":304634},{"step":"find state","duration":282231},{"step":"read state","duration":95822},{"step":"read history","duration":49874},{"step":"inspect","duration":2754278},{"step":"source","duration":85528},{"step":"prepare","duration":525162},{"step":"stage","duration":124596},{"step":"measure","duration":106980},{"step":"events","duration":655859},{"step":"timeline","duration":3250468},{"step":"tally","duration":173098},{"step":"sample","duration":140079},{"step":"verdicts","duration":849317},{"step":"progress","duration":327228},{"step":"clear","duration":20251},{"step":"alter","duration":93660},{"step":"write","duration":36184},{"step":"observations","duration":26530},{"step":"index","duration":52809},{"step":"quarantine","duration":32648}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('f4f8db26677819d1ba768b331fd86cec', 1798249469495087, 'stored', 0, '{"run_id":"stored","target":{"name":"snapshots"},"mode":"initial","reason":"the target does not exist","selected":"every row","counts":{"candidates":3,"inserted":2,"updated":0,"deleted":0,"unchanged":1,"stale":0,"superseded":0,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"started":"2026-01-03T12:00:00Z","duration":14047702,"steps":[{"step":"begin","duration":40109},{"step":"schema","duration":22363},{"step":"lock","duration":221360},{"step":"find state","duration":233558},{"step":"read state","duration":51637},{"step":"read history","duration":19579},{"step":"inspect","duration":54751},{"step":"source","duration":43174},{"step":"prepare","duration":239967},{"step":"stage","duration":71496},{"step":"measure","duration":27071},{"step":"events","duration":102913},{"step":"times","duration":197394},{"step":"ends","duration":90024},{"step":"timeline","duration":840684},{"step":"tally","duration":10268265},{"step":"progress","duration":369480},{"step":"clear","duration":28722},{"step":"alter","duration":141010},{"step":"write","duration":44626},{"step":"observations","duration":48222},{"step":"snapshots","duration":89864},{"step":"index","duration":52027}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('5989a6d705ea04dcba768b331fd86cec', 1798249469559004, 'stored', 0, '{"run_id":"stored","target":{"name":"daily"},"mode":"initial","reason":"the target does not exist","selected":"day in [2026-01-01, 2026-01-04)","range":{"from":{"date":"2026-01-01"},"to":{"date":"2026-01-04"}},"counts":{"candidates":5,"inserted":5,"updated":0,"deleted":0,"unchanged":0,"stale":0,"superseded":0,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"started":"2026-01-03T12:00:00Z","duration":63570104,"steps":[{"step":"begin","duration":941294},{"step":"schema","duration":89472},{"step":"lock","duration":923648},{"step":"find state","duration":4400924},{"step":"read state","duration":191206},{"step":"read history","duration":25358},{"step":"inspect","duration":3091710},{"step":"source","duration":168711},{"step":"stage","duration":6579333},{"step":"measure","duration":372135},{"step":"tally","duration":17391398},{"step":"sample","duration":8001925},{"step":"progress","duration":414108},{"step":"alter","duration":74892},{"step":"write","duration":2369775},{"step":"index","duration":50515},{"step":"clean up","duration":122723},{"step":"commit","duration":6457381},{"step":"indexes","duration":195041},{"step":"count","duration":930588}],"commits":3}');
INSERT INTO _incremental_runs VALUES ('6c08e1099bfe5497ba768b331fd86cec', 1798249469569582, 'stored', 0, '{"run_id":"stored","target":{"name":"parts"},"mode":"initial","reason":"the target does not exist","selected":"every row","counts":{"candidates":5,"inserted":5,"updated":0,"deleted":0,"unchanged":0,"stale":0,"superseded":0,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"partitions":2,"started":"2026-01-03T12:00:00Z","duration":10317459,"steps":[{"step":"begin","duration":6059},{"step":"schema","duration":34481},{"step":"lock","duration":217874},{"step":"find state","duration":2903000},{"step":"read state","duration":83796},{"step":"read history","duration":33781},{"step":"inspect","duration":89153},{"step":"source","duration":35974},{"step":"select","duration":418014},{"step":"stage","duration":438683},{"step":"measure","duration":26420},{"step":"tally","duration":51417},{"step":"groups","duration":216913},{"step":"progress","duration":101962},{"step":"alter","duration":59459},{"step":"write","duration":38317},{"step":"index","duration":43505}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('3f87328721161f17ba768b331fd86cec', 1798249469582372, 'stored', 0, '{"run_id":"stored","target":{"name":"regrouped"},"mode":"initial","reason":"the target does not exist","selected":"every row","mark":{"int":"5"},"counts":{"candidates":5,"inserted":5,"updated":0,"deleted":0,"unchanged":0,"stale":0,"superseded":0,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"partitions":2,"started":"2026-01-03T12:00:00Z","duration":12545141,"steps":[{"step":"begin","duration":6169},{"step":"schema","duration":13090},{"step":"lock","duration":167599},{"step":"find state","duration":165447},{"step":"read state","duration":42193},{"step":"read history","duration":18267},{"step":"inspect","duration":46319},{"step":"source","duration":29734},{"step":"arrivals","duration":17436},{"step":"changes","duration":63234},{"step":"select","duration":296031},{"step":"stage","duration":373988},{"step":"measure","duration":23224},{"step":"tally","duration":47580},{"step":"groups","duration":222832},{"step":"prepare","duration":144867},{"step":"verdicts","duration":842427},{"step":"ranked","duration":503912},{"step":"progress","duration":184244},{"step":"alter","duration":82613},{"step":"write","duration":76054},{"step":"index","duration":124726}],"commits":1}');
INSERT INTO _incremental_snapshots_snapshots_f4f8db26 VALUES (1);
INSERT INTO _incremental_snapshots_snapshots_f4f8db26 VALUES (3);
INSERT INTO _incremental_state VALUES ('30ebc9c256693981ba768b331fd86cec', 'merged', '', '', 1, 3, 'e5zzc62uqgmrt2e4', 1, '{"progress":{"mark":{"int":"5"}},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"unfilled":{"day":[{"from":{"int":"4"},"to":{"int":"5"}}]},"key":"id","order":"rev","selector":"HighWater on seq","definition":"e64ea5b72df53215","redefined":"2026-01-03T12:00:00Z","runs":2,"recent":[{"duration":22150027,"candidates":1}]}');
INSERT INTO _incremental_state VALUES ('8c941e04b73b1cc2650aae65525eb191', 'flagged', 'feed', '"shop"="7"', 1, 1, 'lpty5h654bneajfz', 1, '{"progress":{"mark":{"int":"5"}},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"key":"id","order":"rev","selector":"HighWater on seq","maintained":["gone"],"definition":"e64ea5b72df53215","runs":1}');
INSERT INTO _incremental_state VALUES ('6126fcb686b7ff33ba768b331fd86cec', 'versions', '', '', 1, 1, '56azq3bbjifjmwbv', 1, '{"progress":{"mark":{"int":"5"}},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"key":"id","order":"rev","selector":"HighWater on seq","protected":true,"maintained":["_valid_from","_valid_until","_is_current"],"definition":"e64ea5b72df53215","runs":1}');
INSERT INTO _incremental_state VALUES ('f4f8db26677819d1ba768b331fd86cec', 'snapshots', '', '', 1, 1, '3qft5cdsm4s7hbry', 1, '{"columns":[{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"}],"key":"id","order":"rev","protected":true,"maintained":["_valid_from","_valid_until","_is_current"],"definition":"08ee485f00256162","runs":1}');
INSERT INTO _incremental_state VALUES ('5989a6d705ea04dcba768b331fd86cec', 'daily', '', '', 1, 3, 't7jlnd46fumgoki7', 1, '{"progress":{"done":[{"from":{"time":"2026-01-01T00:00:00Z"},"to":{"time":"2026-01-03T00:00:00Z"}}]},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"selector":"Intervals on day","definition":"e64ea5b72df53215","runs":1}');
INSERT INTO _incremental_state VALUES ('6c08e1099bfe5497ba768b331fd86cec', 'parts', '', '', 1, 1, 'cpyr4ewvwkvqszhs', 1, '{"progress":{"partitions":[{"values":[{"date":"2026-01-01"}],"max":{"int":"3"},"rows":3},{"values":[{"date":"2026-01-02"}],"max":{"int":"5"},"rows":2}]},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"selector":"Partitions on day","definition":"e64ea5b72df53215","runs":1}');
INSERT INTO _incremental_state VALUES ('3f87328721161f17ba768b331fd86cec', 'regrouped', '', '', 1, 1, 'mtwzbgl7jczf7zvz', 1, '{"progress":{"mark":{"int":"5"}},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"selector":"Affected on day by seq","definition":"e64ea5b72df53215","runs":1}');
INSERT INTO _incremental_tombstones_flagged_ec93da3d VALUES (7, 2, 3, 1);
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
