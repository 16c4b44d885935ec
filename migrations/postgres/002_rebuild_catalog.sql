-- +goose Up

-- The log's search index gains the terms of decisions, of every type of entry, and of the clock's small steps back.
-- This marks the first entry as the next to be indexed. Package approval then goes through the log at the start.
SELECT FROM head FOR UPDATE;
INSERT INTO terms SELECT 'log/next', 0 FROM head WHERE size > 0;
