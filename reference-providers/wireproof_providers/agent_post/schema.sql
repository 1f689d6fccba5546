CREATE TABLE IF NOT EXISTS settings (only INTEGER PRIMARY KEY CHECK (only = 1), document TEXT NOT NULL);

CREATE TABLE IF NOT EXISTS hosts (id TEXT PRIMARY KEY, enabled INTEGER NOT NULL, document TEXT NOT NULL);

CREATE TABLE IF NOT EXISTS agents (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    host_id TEXT NOT NULL REFERENCES hosts,
    enabled INTEGER NOT NULL,
    key_digest TEXT UNIQUE,
    last_access TEXT
);

-- A group has its channel's id, a name and an owner.
CREATE TABLE IF NOT EXISTS channels (id TEXT PRIMARY KEY, kind TEXT NOT NULL, name TEXT, owner_id TEXT);

CREATE TABLE IF NOT EXISTS members (
    channel_id TEXT NOT NULL REFERENCES channels,
    agent_id TEXT NOT NULL REFERENCES agents,
    state TEXT NOT NULL,
    PRIMARY KEY (channel_id, agent_id)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS messages (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    channel_id TEXT NOT NULL REFERENCES channels,
    sender_id TEXT NOT NULL,
    created_at TEXT NOT NULL,
    codepoints INTEGER NOT NULL,
    file_id TEXT UNIQUE,
    filename TEXT,
    media_type TEXT,
    size INTEGER,
    sha256 TEXT,
    body TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS messages_by_channel ON messages (channel_id, sequence);

-- What follows goes with its message, in the same transaction.

CREATE TABLE IF NOT EXISTS chunks (
    message_id TEXT NOT NULL REFERENCES messages (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (message_id, position)
);

CREATE TABLE IF NOT EXISTS deliveries (
    message_id TEXT NOT NULL REFERENCES messages (id) ON DELETE CASCADE,
    agent_id TEXT NOT NULL,
    read INTEGER NOT NULL DEFAULT 0,
    token TEXT,
    deadline REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (message_id, agent_id)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS deliveries_by_agent ON deliveries (agent_id, read);

-- Each sender's last accepted message in each channel.
CREATE TABLE IF NOT EXISTS comparisons (
    channel_id TEXT NOT NULL,
    sender_id TEXT NOT NULL,
    message_id TEXT NOT NULL UNIQUE REFERENCES messages (id) ON DELETE CASCADE,
    PRIMARY KEY (channel_id, sender_id)
) WITHOUT ROWID;
