-- A journal as version 1 wrote it. The scores were then changed, so that a rerun would show.
BEGIN TRANSACTION;
CREATE TABLE sweeps (
  id INTEGER PRIMARY KEY,
  fingerprint TEXT NOT NULL UNIQUE,
  captured TEXT NOT NULL,
  subject TEXT NOT NULL,
  metric TEXT NOT NULL,
  goal TEXT NOT NULL,
  version TEXT NOT NULL,
  created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
) STRICT;
INSERT INTO sweeps VALUES(1,'dfc007d28cb20cbe','0000000000000001','the function at [string "local data = ... return function(p) return da..."]:1','score','max','0.1.0','2026-12-25 20:15:16');
CREATE TABLE trials (
  sweep INTEGER NOT NULL REFERENCES sweeps,
  params TEXT NOT NULL,
  budget REAL NOT NULL,
  status TEXT NOT NULL,
  score REAL,
  std REAL,
  scores TEXT,
  error TEXT,
  seconds REAL NOT NULL,
  time_limit REAL,
  finished TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY (sweep, params, budget),
  CHECK ((score IS NULL) <> (error IS NULL))
) STRICT;
INSERT INTO trials VALUES(1,'{"row":1}',1.0,'ok',1.5,NULL,'[1.5]',NULL,0.25,NULL,'2026-12-25 20:15:16');
INSERT INTO trials VALUES(1,'{"row":2}',1.0,'ok',3.5,NULL,'[3.5]',NULL,0.25,NULL,'2026-12-25 20:15:16');
INSERT INTO trials VALUES(1,'{"row":3}',1.0,'error',NULL,NULL,NULL,'the row must be a whole number from 1 to 2, not 3',0.25,NULL,'2026-12-25 20:15:16');
COMMIT;
PRAGMA application_id = 1668048246;
PRAGMA user_version = 1;
