-- Nodes that start together make the tables one after the other.
SELECT pg_advisory_xact_lock(hashtext('cubist catalog'));

CREATE TABLE IF NOT EXISTS cubist_state (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    format   integer NOT NULL,
    owner    text NOT NULL DEFAULT left(md5(gen_random_uuid()::text), 10), -- in the names of the store's tables
    number   bigint NOT NULL DEFAULT 0,                                    -- of the latest version
    -- The lease on the jobs. Each holder has a higher term than the last.
    holder   text,
    term     bigint NOT NULL DEFAULT 0,
    expires  timestamptz NOT NULL DEFAULT '-infinity',
    -- What the holder knows of the sources, and how often that has changed.
    report   bytea,
    reports  bigint NOT NULL DEFAULT 0
);

CREATE TABLE IF NOT EXISTS cubist_records (
    key    text PRIMARY KEY,
    number bigint NOT NULL, -- of the version that wrote it
    data   bytea NOT NULL
);

CREATE TABLE IF NOT EXISTS cubist_nodes (
    name    text PRIMARY KEY,
    storage text NOT NULL,
    oldest  bigint NOT NULL, -- the first version whose segments it may still read
    seen    bigint NOT NULL, -- the last version that it has
    expires timestamptz NOT NULL
);

-- What other nodes ask of the holder of the lease.
CREATE TABLE IF NOT EXISTS cubist_requests (
    id      bigserial PRIMARY KEY,
    request bytea NOT NULL,
    expires timestamptz NOT NULL,
    taken   boolean NOT NULL DEFAULT false,
    reply   bytea
);

-- The advisor's log of each project, which all nodes add to.
CREATE TABLE IF NOT EXISTS cubist_queries (
    project text PRIMARY KEY,
    version bigserial,
    data    bytea NOT NULL
);
