SELECT word COLLATE "en-x-icu" < 'B' FROM t
SELECT word ~ '(a)\1' FROM t
SELECT word ~ 'a(?=b)' FROM t
SELECT regexp_match(word || 'bcd', '(a|ab)(c|bcd|cd)') FROM t
SELECT regexp_matches(word, '.', 'g') FROM t
SELECT to_char(day, 'TMMonth') FROM t
SELECT ARRAY[[id, 2], [3, 4]] FROM t
SELECT to_tsvector(word) FROM t
SELECT to_jsonb(word) FROM t
SELECT rank(2) WITHIN GROUP (ORDER BY id) FROM t
SELECT count(*) FROM t TABLESAMPLE bernoulli (50) REPEATABLE (1)
SELECT sum(price * big * big * big) FROM sales
SELECT free FROM t EXCEPT ALL SELECT 1
