-- +goose Up

-- JSON is kept as bytea, since jsonb would rewrite what is hashed, and text cannot hold every byte.
-- Times are Unix nanoseconds, which timestamptz would round.

-- home differs in a copy that was made from a dump.
CREATE FUNCTION home(head oid) RETURNS text LANGUAGE sql STABLE
    AS 'SELECT system_identifier || ''/'' || head FROM pg_control_system()';

-- Every write first locks the one row. So must a later migration.
CREATE TABLE head (
    one  boolean PRIMARY KEY DEFAULT true CHECK (one),
    size bigint NOT NULL,
    -- id is new after each restore.
    id   text NOT NULL,
    -- home is not what the function gives while the database awaits assent restore.
    home text NOT NULL
);
INSERT INTO head (size, id, home) VALUES (0, gen_random_uuid(), home('head'::regclass));

CREATE TABLE log (
    index  bigint PRIMARY KEY,
    hashes bytea NOT NULL,
    entry  bytea NOT NULL
);

-- An erased entry has no row here.
CREATE TABLE content (
    index bigint PRIMARY KEY,
    salt  bytea NOT NULL,
    data  bytea NOT NULL
);

CREATE TABLE requests (
    seq      bigint PRIMARY KEY,
    deadline bigint,
    data     bytea NOT NULL
);
CREATE INDEX ON requests (deadline, (-seq)) WHERE deadline IS NOT NULL;

CREATE TABLE terms (
    term text COLLATE "C",
    pos  bigint,
    PRIMARY KEY (term, pos)
);

-- What a search looks in.
CREATE TABLE texts (
    pos   bigint PRIMARY KEY,
    words bytea NOT NULL
);

CREATE TABLE credentials (
    key    bytea PRIMARY KEY,
    person bytea NOT NULL,
    data   bytea NOT NULL
);
CREATE INDEX ON credentials (person, key);

CREATE TABLE outbox (
    id      text COLLATE "C" PRIMARY KEY,
    channel text COLLATE "C" NOT NULL,
    due     bigint NOT NULL,
    data    bytea NOT NULL
);
CREATE INDEX ON outbox (channel, due, id);

CREATE TABLE leases (
    channel text PRIMARY KEY,
    data    bytea NOT NULL
);
