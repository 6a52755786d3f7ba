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
CREATE UNIQUE INDEX "merged_id_976341" ON "merged" ("id");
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
INSERT INTO _incremental_runs VALUES ('30ebc9c256693981ba768b331fd86cec', 1798235102081698, 'k6djdb2gwse3wp35', 0, '{"run_id":"k6djdb2gwse3wp35","target":{"name":"merged"},"mode":"initial","reason":"the target does not exist","selected":"every row","mark":{"int":"4"},"counts":{"candidates":4,"inserted":1,"updated":0,"deleted":0,"unchanged":1,"stale":0,"superseded":2,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"started":"2026-01-03T12:00:00Z","duration":10672757,"steps":[{"step":"begin","duration":21510},{"step":"schema","duration":47960},{"step":"lock","duration":370173},{"step":"find state","duration":405509},{"step":"inspect","duration":148258},{"step":"source","duration":113332},{"step":"create state","duration":2154263},{"step":"prepare","duration":499345},{"step":"verdicts","duration":580236},{"step":"ranked","duration":1248447},{"step":"measure","duration":145182},{"step":"tally","duration":164348},{"step":"progress","duration":149891},{"step":"clear","duration":86161},{"step":"alter","duration":231133},{"step":"write","duration":86932},{"step":"tombstones","duration":86171},{"step":"index","duration":225061}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('30ebc9c256693981ba768b331fd86cec', 1798235102103263, 'stored', 0, '{"run_id":"stored","target":{"name":"merged"},"mode":"incremental","reason":"the target has been loaded before","selected":"seq in [5, …)","range":{"from":{"int":"5"},"to":null},"mark":{"int":"5"},"counts":{"candidates":1,"inserted":0,"updated":0,"deleted":0,"unchanged":0,"stale":0,"superseded":0,"rejected":1,"removed":0,"closed":0,"skipped":0,"future":0},"rejected":[{"key":"id=NULL","reason":"the key holds a NULL; fill it in, or set NullSafe"}],"schema":[{"column":"day","to":"DATE","action":"added"}],"unfilled":["day"],"warnings":[{"kind":"redefined","message":"the source''s query changed; rows loaded before keep their old meaning until they are loaded again, as by a FullRefresh"},{"kind":"quarantine","message":"invalid rows were set aside in merged_invalid"}],"started":"2026-01-03T12:00:00Z","duration":15844738,"steps":[{"step":"begin","duration":33572},{"step":"schema","duration":26730},{"step":"lock","duration":858918},{"step":"find state","duration":387655},{"step":"read state","duration":152996},{"step":"read history","duration":77625},{"step":"inspect","duration":737670},{"step":"source","duration":107972},{"step":"indexes","duration":417963},{"step":"alter","duration":2461678},{"step":"prepare","duration":727812},{"step":"verdicts","duration":3436101},{"step":"ranked","duration":2816031},{"step":"measure","duration":414336},{"step":"tally","duration":275025},{"step":"sample","duration":343803},{"step":"progress","duration":257813},{"step":"quarantine","duration":120075}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('8c941e04b73b1cc2650aae65525eb191', 1798235102120285, 'stored', 0, '{"run_id":"stored","target":{"name":"flagged"},"mode":"initial","reason":"the target does not exist","selected":"every row","mark":{"int":"5"},"counts":{"candidates":5,"inserted":1,"updated":0,"deleted":0,"unchanged":1,"stale":0,"superseded":2,"rejected":1,"removed":0,"closed":0,"skipped":0,"future":0},"rejected":[{"key":"id=NULL","reason":"the key holds a NULL; fill it in, or set NullSafe"}],"warnings":[{"kind":"quarantine","message":"invalid rows were set aside in flagged_invalid"}],"started":"2026-01-03T12:00:00Z","duration":16242783,"steps":[{"step":"begin","duration":31178},{"step":"schema","duration":24195},{"step":"lock","duration":396022},{"step":"find state","duration":436116},{"step":"read state","duration":162374},{"step":"read history","duration":70892},{"step":"inspect","duration":156713},{"step":"source","duration":91702},{"step":"prepare","duration":1088267},{"step":"verdicts","duration":2876544},{"step":"ranked","duration":3493609},{"step":"measure","duration":320860},{"step":"tally","duration":251892},{"step":"sample","duration":334126},{"step":"progress","duration":508060},{"step":"clear","duration":33632},{"step":"alter","duration":214461},{"step":"write","duration":102742},{"step":"tombstones","duration":106449},{"step":"late","duration":3252907},{"step":"index","duration":246361},{"step":"quarantine","duration":123802}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('6126fcb686b7ff33ba768b331fd86cec', 1798235102137749, 'stored', 0, '{"run_id":"stored","target":{"name":"versions"},"mode":"initial","reason":"the target does not exist","selected":"every row","mark":{"int":"5"},"counts":{"candidates":5,"inserted":2,"updated":0,"deleted":1,"unchanged":1,"stale":0,"superseded":0,"rejected":1,"removed":0,"closed":0,"skipped":0,"future":0},"rejected":[{"key":"id=NULL","reason":"the key holds a NULL; fill it in, or set NullSafe"}],"warnings":[{"kind":"quarantine","message":"invalid rows were set aside in versions_invalid"}],"started":"2026-01-03T12:00:00Z","duration":16503160,"steps":[{"step":"begin","duration":46246},{"step":"schema","duration":75902},{"step":"lock","duration":971789},{"step":"find state","duration":2265681},{"step":"read state","duration":224720},{"step":"read history","duration":73377},{"step":"inspect","duration":179496},{"step":"source","duration":95599},{"step":"prepare","duration":983661},{"step":"stage","duration":249776},{"step":"measure","duration":147566},{"step":"events","duration":485519},{"step":"timeline","duration":4285622},{"step":"tally","duration":457095},{"step":"sample","duration":942244},{"step":"verdicts","duration":2514387},{"step":"progress","duration":227556},{"step":"clear","duration":23564},{"step":"alter","duration":114805},{"step":"write","duration":59842},{"step":"observations","duration":63910},{"step":"index","duration":110798},{"step":"quarantine","duration":63639}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('f4f8db26677819d1ba768b331fd86cec', 1798235102152301, 'stored', 0, '{"run_id":"stored","target":{"name":"snapshots"},"mode":"initial","reason":"the target does not exist","selected":"every row","counts":{"candidates":3,"inserted":2,"updated":0,"deleted":0,"unchanged":1,"stale":0,"superseded":0,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"started":"2026-01-03T12:00:00Z","duration":13921208,"steps":[{"step":"begin","duration":15128},{"step":"schema","duration":28654},{"step":"lock","duration":2100562},{"step":"find state","duration":466704},{"step":"read state","duration":135023},{"step":"read history","duration":50945},{"step":"inspect","duration":148207},{"step":"source","duration":104837},{"step":"prepare","duration":702455},{"step":"stage","duration":184535},{"step":"measure","duration":78658},{"step":"events","duration":189154},{"step":"times","duration":3549754},{"step":"ends","duration":337211},{"step":"timeline","duration":1815388},{"step":"tally","duration":324007},{"step":"progress","duration":1883456},{"step":"clear","duration":44172},{"step":"alter","duration":140864},{"step":"write","duration":71985},{"step":"observations","duration":55594},{"step":"snapshots","duration":202349},{"step":"index","duration":160310}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('5989a6d705ea04dcba768b331fd86cec', 1798235102202900, 'stored', 0, '{"run_id":"stored","target":{"name":"daily"},"mode":"initial","reason":"the target does not exist","selected":"day in [2026-01-01, 2026-01-04)","range":{"from":{"date":"2026-01-01"},"to":{"date":"2026-01-04"}},"counts":{"candidates":5,"inserted":5,"updated":0,"deleted":0,"unchanged":0,"stale":0,"superseded":0,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"started":"2026-01-03T12:00:00Z","duration":49730055,"steps":[{"step":"begin","duration":90309},{"step":"schema","duration":94256},{"step":"lock","duration":1333324},{"step":"find state","duration":1400953},{"step":"read state","duration":386594},{"step":"read history","duration":49102},{"step":"inspect","duration":980725},{"step":"source","duration":272690},{"step":"stage","duration":3007047},{"step":"measure","duration":585437},{"step":"tally","duration":18174869},{"step":"sample","duration":8674005},{"step":"progress","duration":756688},{"step":"alter","duration":148528},{"step":"write","duration":4875797},{"step":"index","duration":894884},{"step":"clean up","duration":219741},{"step":"commit","duration":495197},{"step":"indexes","duration":362929},{"step":"count","duration":2277772}],"commits":3}');
INSERT INTO _incremental_runs VALUES ('6c08e1099bfe5497ba768b331fd86cec', 1798235102213515, 'stored', 0, '{"run_id":"stored","target":{"name":"parts"},"mode":"initial","reason":"the target does not exist","selected":"every row","counts":{"candidates":5,"inserted":5,"updated":0,"deleted":0,"unchanged":0,"stale":0,"superseded":0,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"partitions":2,"started":"2026-01-03T12:00:00Z","duration":9957047,"steps":[{"step":"begin","duration":32020},{"step":"schema","duration":30687},{"step":"lock","duration":548186},{"step":"find state","duration":447187},{"step":"read state","duration":204463},{"step":"read history","duration":148869},{"step":"inspect","duration":181940},{"step":"source","duration":102993},{"step":"select","duration":749032},{"step":"stage","duration":1190629},{"step":"measure","duration":143709},{"step":"tally","duration":195927},{"step":"groups","duration":667009},{"step":"progress","duration":2814518},{"step":"alter","duration":224180},{"step":"write","duration":117841},{"step":"index","duration":118102}],"commits":1}');
INSERT INTO _incremental_runs VALUES ('3f87328721161f17ba768b331fd86cec', 1798235102226654, 'stored', 0, '{"run_id":"stored","target":{"name":"regrouped"},"mode":"initial","reason":"the target does not exist","selected":"every row","mark":{"int":"5"},"counts":{"candidates":5,"inserted":5,"updated":0,"deleted":0,"unchanged":0,"stale":0,"superseded":0,"rejected":0,"removed":0,"closed":0,"skipped":0,"future":0},"partitions":2,"started":"2026-01-03T12:00:00Z","duration":12587361,"steps":[{"step":"begin","duration":13826},{"step":"schema","duration":35517},{"step":"lock","duration":296975},{"step":"find state","duration":329648},{"step":"read state","duration":96031},{"step":"read history","duration":40296},{"step":"inspect","duration":142436},{"step":"source","duration":58880},{"step":"arrivals","duration":69410},{"step":"changes","duration":161061},{"step":"select","duration":975846},{"step":"stage","duration":779579},{"step":"measure","duration":55744},{"step":"tally","duration":1708028},{"step":"groups","duration":3896162},{"step":"prepare","duration":804777},{"step":"verdicts","duration":739194},{"step":"ranked","duration":555991},{"step":"progress","duration":237123},{"step":"alter","duration":113773},{"step":"write","duration":88586},{"step":"index","duration":133099}],"commits":1}');
INSERT INTO _incremental_snapshots_snapshots_f4f8db26 VALUES (1);
INSERT INTO _incremental_snapshots_snapshots_f4f8db26 VALUES (3);
INSERT INTO _incremental_state VALUES ('30ebc9c256693981ba768b331fd86cec', 'merged', '', '', 1, 3, 'p35iccz4mxlxypq6', 1, '{"progress":{"mark":{"int":"5"}},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"unfilled":{"day":[{"from":{"int":"4"},"to":{"int":"5"}}]},"key":"id","order":"rev","selector":"HighWater on seq","definition":"e64ea5b72df53215","redefined":"2026-01-03T12:00:00Z","runs":2,"recent":[{"duration":14296079,"candidates":1}]}');
INSERT INTO _incremental_state VALUES ('8c941e04b73b1cc2650aae65525eb191', 'flagged', 'feed', '"shop"="7"', 1, 1, 'cpbm6y3u57nhj2bt', 1, '{"progress":{"mark":{"int":"5"}},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"key":"id","order":"rev","selector":"HighWater on seq","definition":"e64ea5b72df53215","runs":1}');
INSERT INTO _incremental_state VALUES ('6126fcb686b7ff33ba768b331fd86cec', 'versions', '', '', 1, 1, 'iys6j2x6weipiwte', 1, '{"progress":{"mark":{"int":"5"}},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"key":"id","order":"rev","selector":"HighWater on seq","protected":true,"definition":"e64ea5b72df53215","runs":1}');
INSERT INTO _incremental_state VALUES ('f4f8db26677819d1ba768b331fd86cec', 'snapshots', '', '', 1, 1, '44sxs5bwyeuzudy6', 1, '{"columns":[{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"}],"key":"id","order":"rev","protected":true,"definition":"08ee485f00256162","runs":1}');
INSERT INTO _incremental_state VALUES ('5989a6d705ea04dcba768b331fd86cec', 'daily', '', '', 1, 3, 'k74cb2md7ghbqnjj', 1, '{"progress":{"done":[{"from":{"time":"2026-01-01T00:00:00Z"},"to":{"time":"2026-01-03T00:00:00Z"}}]},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"selector":"Intervals on day","definition":"e64ea5b72df53215","runs":1}');
INSERT INTO _incremental_state VALUES ('6c08e1099bfe5497ba768b331fd86cec', 'parts', '', '', 1, 1, 'aragjbnrpz7g4yoq', 1, '{"progress":{"partitions":[{"values":[{"date":"2026-01-01"}],"max":{"int":"3"},"rows":3},{"values":[{"date":"2026-01-02"}],"max":{"int":"5"},"rows":2}]},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"selector":"Partitions on day","definition":"e64ea5b72df53215","runs":1}');
INSERT INTO _incremental_state VALUES ('3f87328721161f17ba768b331fd86cec', 'regrouped', '', '', 1, 1, 'qlpve72unew4fjee', 1, '{"progress":{"mark":{"int":"5"}},"columns":[{"name":"shop","type":"INTEGER"},{"name":"id","type":"INTEGER"},{"name":"rev","type":"INTEGER"},{"name":"n","type":"INTEGER"},{"name":"seq","type":"INTEGER"},{"name":"day","type":"DATE"},{"name":"op","type":"TEXT"}],"selector":"Affected on day by seq","definition":"e64ea5b72df53215","runs":1}');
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
