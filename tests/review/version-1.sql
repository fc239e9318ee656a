-- A study in format 1, with made-up answers. Every later release must open it: do not regenerate.
BEGIN TRANSACTION;
CREATE TABLE items (
  id INTEGER PRIMARY KEY, task TEXT NOT NULL, shown TEXT NOT NULL, origins TEXT NOT NULL);
INSERT INTO "items" VALUES(1,'compare','{"sentences":["Ines ran the ferry. ","It sank."],"sides":[{"question":"Who ran the ferry?","answer":"Ines"},{"question":"Who did ran ferry?","answer":"Ines"}],"knowledge":""}','[{"system": "new", "skill": null, "evidence": []}, {"system": "old", "skill": null, "evidence": []}]');
INSERT INTO "items" VALUES(2,'quality','{"sentences":["Ines ran the ferry. ","It sank."],"sides":[{"question":"Who did ran ferry?","answer":"Ines"}],"knowledge":""}','[{"system": "old", "skill": null, "evidence": []}]');
INSERT INTO "items" VALUES(3,'quality','{"sentences":["Ines ran the ferry. ","It sank."],"sides":[{"question":"Who ran the ferry?","answer":"Ines"}],"knowledge":""}','[{"system": "new", "skill": "remember", "evidence": [0]}]');
INSERT INTO "items" VALUES(4,'skill','{"sentences":["Ines ran the ferry. ","It sank."],"sides":[{"question":"Who ran the ferry?","answer":"Ines"}],"knowledge":""}','[{"system": "new", "skill": "remember", "evidence": [0]}]');
INSERT INTO "items" VALUES(5,'skill','{"sentences":["Ines ran the ferry. ","It sank."],"sides":[{"question":"Who did ran ferry?","answer":"Ines"}],"knowledge":""}','[{"system": "old", "skill": null, "evidence": []}]');
INSERT INTO "items" VALUES(6,'knowledge','{"sentences":["Ines ran the ferry. ","It sank."],"sides":[{"question":"Who ran the ferry?","answer":"Ines"}],"knowledge":"A ferry is a boat."}','[{"system": "new", "skill": "remember", "evidence": [0]}]');
CREATE TABLE judgements (
  item INTEGER NOT NULL REFERENCES items, rater TEXT NOT NULL, aspect TEXT NOT NULL,
  answer TEXT NOT NULL, locked INTEGER NOT NULL DEFAULT 0, at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY (item, rater, aspect));
INSERT INTO "judgements" VALUES(1,'one','grammaticality','"a"',0,'2027-01-02 14:03:22');
INSERT INTO "judgements" VALUES(2,'one','category','"ungrammatical"',1,'2027-01-02 14:03:22');
INSERT INTO "judgements" VALUES(2,'two','category','"garbled"',1,'2027-01-02 14:03:22');
INSERT INTO "judgements" VALUES(4,'one','skill','"remember"',0,'2027-01-02 14:03:22');
INSERT INTO "judgements" VALUES(4,'one','evidence','[0]',0,'2027-01-02 14:03:22');
INSERT INTO "judgements" VALUES(6,'one','relevant','"no"',0,'2027-01-02 14:03:22');
CREATE TABLE settlements (
  item INTEGER NOT NULL REFERENCES items, rater TEXT NOT NULL, aspect TEXT NOT NULL,
  answer TEXT NOT NULL, at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY (item, aspect));
INSERT INTO "settlements" VALUES(2,'one','category','"ungrammatical"','2027-01-02 14:03:22');
CREATE TABLE study (format_version INTEGER NOT NULL, plan TEXT NOT NULL);
INSERT INTO "study" VALUES(1,'{"systems":[{"name":"old","digest":"9ed9ff7241d1d4d34bf9","rows":1,"different_pairs":0,"identical_pairs":0},{"name":"new","digest":"b6b95bd00b4f73450063","rows":1,"different_pairs":1,"identical_pairs":0}],"tasks":["compare","quality","skill","knowledge"],"sample":100,"seed":0}');
COMMIT;
