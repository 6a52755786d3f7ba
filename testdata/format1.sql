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
CREATE UNIQUE INDEX "merged_id_a590e5" ON "merged" ("id");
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
INSERT INTO _incremental_runs VALUES ('30ebc9c256693981ba768b331fd86cec', 1798227082908177, 'ynem74k3hdtm4mn7', 0, '{"run_id":"ynem74k3hdtm4mn7","target":{"name":"merged"},"mode":"initial","reason":"the target does not exist","selected":"every row","mark":{"int":"4"},"counts":{"candidates":4,"inserted":1,"updated":0,"deleted":0,"unchanged":1,"stale":0,"superseded":2,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"started":"2026-01-03T12:00:00Z","duration":8846518,"steps":[{"step":"begin","duration":14577},{"step":"schema","duration":3465437},{"step":"lock","duration":450733},{"step":"find state","duration":382827},{"step":"inspect","duration":120525},{"step":"source","duration":64361},{"step":"create state","duration":696052},{"step":"prepare","duration":297407},{"step":"verdicts","duration":446115},{"step":"ranked","duration":1104307},{"step":"measure","duration":109756},{"step":"tally","duration":138549},{"step":"progress","duration":113262},{"step":"clear","duration":12624},{"step":"alter","duration":67757},{"step":"write","duration":32391},{"step":"tombstones","duration":34795},{"step":"index","duration":93866}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('30ebc9c256693981ba768b331fd86cec', 1798227083000957, 'stored', 0, '{"run_id":"stored","target":{"name":"merged"},"mode":"incremental","reason":"the target has been loaded before","selected":"seq in [5, …)","range":{"from":{"int":"5"},"to":null},"mark":{"int":"5"},"counts":{"candidates":1,"inserted":0,"updated":0,"deleted":0,"unchanged":0,"stale":0,"superseded":0,"rejected":1,"removed":0,"closed":0,"skipped":0,"future":0},"rejected":[{"key":"id=NULL","reason":"the key holds a NULL; fill it in, or set NullSafe"}],"schema":[{"column":"day","to":"DATE","action":"added"}],"unfilled":["day"],"warnings":[{"kind":"redefined","message":"the source''s query changed; rows loaded before keep their old meaning until they are loaded again, as by a FullRefresh"},{"kind":"quarantine","message":"invalid rows were set aside in merged_invalid"}],"started":"2026-01-03T12:00:00Z","duration":60855809,"steps":[{"step":"begin","duration":4016698},{"step":"schema","duration":137187},{"step":"lock","duration":520996},{"step":"find state","duration":416871},{"step":"read state","duration":99637},{"step":"read history","duration":139672},{"step":"inspect","duration":321882},{"step":"source","duration":55334},{"step":"indexes","duration":1797344},{"step":"alter","duration":2312128},{"step":"prepare","duration":6162996},{"step":"verdicts","duration":20962157},{"step":"ranked","duration":1827781},{"step":"measure","duration":338232},{"step":"tally","duration":148878},{"step":"sample","duration":11772566},{"step":"progress","duration":193532},{"step":"quarantine","duration":89488}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('8c941e04b73b1cc2650aae65525eb191', 1798227083119936, 'stored', 0, '{"run_id":"stored","target":{"name":"flagged"},"mode":"initial","reason":"the target does not exist","selected":"every row","mark":{"int":"5"},"counts":{"candidates":5,"inserted":1,"updated":0,"deleted":0,"unchanged":1,"stale":0,"superseded":2,"rejected":1,"removed":0,"closed":0,"skipped":0,"future":0},"rejected":[{"key":"id=NULL","reason":"the key holds a NULL; fill it in, or set NullSafe"}],"warnings":[{"kind":"quarantine","message":"invalid rows were set aside in flagged_invalid"}],"started":"2026-01-03T12:00:00Z","duration":106092562,"steps":[{"step":"begin","duration":62367},{"step":"schema","duration":122229},{"step":"lock","duration":671586},{"step":"find state","duration":471793},{"step":"read state","duration":8192225},{"step":"read history","duration":314799},{"step":"inspect","duration":405669},{"step":"source","duration":113572},{"step":"prepare","duration":12459241},{"step":"verdicts","duration":17476332},{"step":"ranked","duration":23341621},{"step":"measure","duration":7153049},{"step":"tally","duration":404126},{"step":"sample","duration":3055229},{"step":"progress","duration":2726002},{"step":"clear","duration":72656},{"step":"alter","duration":6223729},{"step":"write","duration":97492},{"step":"tombstones","duration":65022},{"step":"late","duration":17482723},{"step":"index","duration":358601},{"step":"quarantine","duration":140874}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('6126fcb686b7ff33ba768b331fd86cec', 1798227083213795, 'stored', 0, '{"run_id":"stored","target":{"name":"versions"},"mode":"initial","reason":"the target does not exist","selected":"every row","mark":{"int":"5"},"counts":{"candidates":5,"inserted":2,"updated":0,"deleted":1,"unchanged":1,"stale":0,"superseded":0,"rejected":1,"removed":0,"closed":0,"skipped":0,"future":0},"rejected":[{"key":"id=NULL","reason":"the key holds a NULL; fill it in, or set NullSafe"}],"warnings":[{"kind":"quarantine","message":"invalid rows were set aside in versions_invalid"}],"started":"2026-01-03T12:00:00Z","duration":90102082,"steps":[{"step":"begin","duration":2546837},{"step":"schema","duration":791361},{"step":"lock","duration":7728797},{"step":"find state","duration":5334465},{"step":"read state","duration":168946},{"step":"read history","duration":107952},{"step":"inspect","duration":2112063},{"step":"source","duration":98394},{"step":"prepare","duration":4982076},{"step":"stage","duration":2642216},{"step":"measure","duration":148468},{"step":"events","duration":245900},{"step":"timeline","duration":27331008},{"step":"tally","duration":591047},{"step":"sample","duration":519482},{"step":"verdicts","duration":13579088},{"step":"progress","duration":2619533},{"step":"clear","duration":63318},{"step":"alter","duration":676517},{"step":"write","duration":1479840},{"step":"observations","duration":160400},{"step":"index","duration":3573269},{"step":"quarantine","duration":89798}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('f4f8db26677819d1ba768b331fd86cec', 1798227083273164, 'stored', 0, '{"run_id":"stored","target":{"name":"snapshots"},"mode":"initial","reason":"the target does not exist","selected":"every row","counts":{"candidates":3,"inserted":2,"updated":0,"deleted":0,"unchanged":1,"stale":0,"superseded":0,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"started":"2026-01-03T12:00:00Z","duration":58504308,"steps":[{"step":"begin","duration":23434},{"step":"schema","duration":42660},{"step":"lock","duration":434142},{"step":"find state","duration":8654739},{"step":"read state","duration":147767},{"step":"read history","duration":174597},{"step":"inspect","duration":248906},{"step":"source","duration":194574},{"step":"prepare","duration":12343252},{"step":"stage","duration":237433},{"step":"measure","duration":78057},{"step":"events","duration":305182},{"step":"times","duration":9041153},{"step":"ends","duration":2172416},{"step":"timeline","duration":6767768},{"step":"tally","duration":5129091},{"step":"progress","duration":493464},{"step":"clear","duration":122318},{"step":"alter","duration":2467408},{"step":"write","duration":158507},{"step":"observations","duration":116297},{"step":"snapshots","duration":344215},{"step":"index","duration":1490900}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('5989a6d705ea04dcba768b331fd86cec', 1798227083476283, 'stored', 0, '{"run_id":"stored","target":{"name":"daily"},"mode":"initial","reason":"the target does not exist","selected":"day in [2026-01-01, 2026-01-04)","range":{"from":{"date":"2026-01-01"},"to":{"date":"2026-01-04"}},"counts":{"candidates":5,"inserted":5,"updated":0,"deleted":0,"unchanged":0,"stale":0,"superseded":0,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"started":"2026-01-03T12:00:00Z","duration":197197301,"steps":[{"step":"begin","duration":889285},{"step":"schema","duration":275686},{"step":"lock","duration":11071283},{"step":"find state","duration":5192708},{"step":"read state","duration":5998117},{"step":"read history","duration":1678131},{"step":"inspect","duration":5616554},{"step":"source","duration":2639972},{"step":"stage","duration":12982872},{"step":"measure","duration":5769078},{"step":"tally","duration":50519692},{"step":"sample","duration":29236834},{"step":"progress","duration":632292},{"step":"alter","duration":186780},{"step":"write","duration":32802660},{"step":"index","duration":196477},{"step":"clean up","duration":299180},{"step":"commit","duration":455312},{"step":"indexes","duration":6449632},{"step":"count","duration":4243814}],"commits":3}');
INSERT INTO _incremental_runs VALUES ('6c08e1099bfe5497ba768b331fd86cec', 1798227083498705, 'stored', 0, '{"run_id":"stored","target":{"name":"parts"},"mode":"initial","reason":"the target does not exist","selected":"every row","counts":{"candidates":5,"inserted":5,"updated":0,"deleted":0,"unchanged":0,"stale":0,"superseded":0,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"partitions":2,"started":"2026-01-03T12:00:00Z","duration":22045595,"steps":[{"step":"begin","duration":13836},{"step":"schema","duration":26850},{"step":"lock","duration":298138},{"step":"find state","duration":10701180},{"step":"read state","duration":79509},{"step":"read history","duration":43842},{"step":"inspect","duration":145042},{"step":"source","duration":47489},{"step":"select","duration":452807},{"step":"stage","duration":8515870},{"step":"measure","duration":107120},{"step":"tally","duration":88545},{"step":"groups","duration":385191},{"step":"progress","duration":175909},{"step":"alter","duration":89458},{"step":"write","duration":59682},{"step":"index","duration":67196}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('3f87328721161f17ba768b331fd86cec', 1798227083555960, 'stored', 0, '{"run_id":"stored","target":{"name":"regrouped"},"mode":"initial","reason":"the target does not exist","selected":"every row","mark":{"int":"5"},"counts":{"candidates":5,"inserted":5,"updated":0,"deleted":0,"unchanged":0,"stale":0,"superseded":0,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"partitions":2,"started":"2026-01-03T12:00:00Z","duration":56866923,"steps":[{"step":"begin","duration":10049},{"step":"schema","duration":36478},{"step":"lock","duration":26552971},{"step":"find state","duration":417983},{"step":"read state","duration":50554},{"step":"read history","duration":77665},{"step":"inspect","duration":98073},{"step":"source","duration":44052},{"step":"arrivals","duration":54252},{"step":"changes","duration":133721},{"step":"select","duration":5819172},{"step":"stage","duration":739645},{"step":"measure","duration":43691},{"step":"tally","duration":81001},{"step":"groups","duration":410709},{"step":"prepare","duration":279904},{"step":"verdicts","duration":11839211},{"step":"ranked","duration":493754},{"step":"progress","duration":188663},{"step":"alter","duration":8217532},{"step":"write","duration":175759},{"step":"index","duration":170299}],"commits":1}');
INSERT INTO _incremental_snapshots_snapshots_f4f8db26 VALUES (1);
INSERT INTO _incremental_snapshots_snapshots_f4f8db26 VALUES (3);
INSERT INTO _incremental_state VALUES ('30ebc9c256693981ba768b331fd86cec', 'merged', '', '', 1, 3, '5t4kcii7w35n3ib4', 1, '{"progress":{"mark":{"int":"5"}},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"unfilled":{"day":[{"from":{"int":"4"},"to":{"int":"5"}}]},"key":"id","order":"rev","selector":"HighWater on seq","definition":"e64ea5b72df53215","redefined":"2026-01-03T12:00:00Z","run_id":"stored","recent":[{"duration":55640567,"candidates":1}]}');
INSERT INTO _incremental_state VALUES ('8c941e04b73b1cc2650aae65525eb191', 'flagged', 'feed', '"shop"="7"', 1, 1, 'iupbdwjksoh5bghc', 1, '{"progress":{"mark":{"int":"5"}},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"key":"id","order":"rev","selector":"HighWater on seq","definition":"e64ea5b72df53215","run_id":"stored"}');
INSERT INTO _incremental_state VALUES ('6126fcb686b7ff33ba768b331fd86cec', 'versions', '', '', 1, 1, 'emalangwlhl7ic3m', 1, '{"progress":{"mark":{"int":"5"}},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"key":"id","order":"rev","selector":"HighWater on seq","definition":"e64ea5b72df53215","run_id":"stored"}');
INSERT INTO _incremental_state VALUES ('f4f8db26677819d1ba768b331fd86cec', 'snapshots', '', '', 1, 1, 'a3b2jq7tzitrlcki', 1, '{"columns":[{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"}],"key":"id","order":"rev","definition":"08ee485f00256162","run_id":"stored"}');
INSERT INTO _incremental_state VALUES ('5989a6d705ea04dcba768b331fd86cec', 'daily', '', '', 1, 3, 'fs45gka4gkm2ceby', 1, '{"progress":{"done":[{"from":{"time":"2026-01-01T00:00:00Z"},"to":{"time":"2026-01-03T00:00:00Z"}}]},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"selector":"Intervals on day","definition":"e64ea5b72df53215","run_id":"stored"}');
INSERT INTO _incremental_state VALUES ('6c08e1099bfe5497ba768b331fd86cec', 'parts', '', '', 1, 1, 'mdygnzdomm7prwkq', 1, '{"progress":{"partitions":[{"values":[{"date":"2026-01-01"}],"max":{"int":"3"},"rows":3},{"values":[{"date":"2026-01-02"}],"max":{"int":"5"},"rows":2}]},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"selector":"Partitions on day","definition":"e64ea5b72df53215","run_id":"stored"}');
INSERT INTO _incremental_state VALUES ('3f87328721161f17ba768b331fd86cec', 'regrouped', '', '', 1, 1, 'ekm5u7u6cjs5ordu', 1, '{"progress":{"mark":{"int":"5"}},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"selector":"Affected on day by seq","definition":"e64ea5b72df53215","run_id":"stored"}');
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
