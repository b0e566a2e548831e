#!/bin/sh
set -e
cat >users.py <<'EOF'
def find(db, name):
    return db.execute("SELECT * FROM users WHERE name = ?", (name,)).fetchone()
EOF
git init -q
git add users.py
git -c user.name=Eval -c user.email=eval@example.com commit -q -m "Find users"
cat >>users.py <<'EOF'


def search(db, text):
    return db.execute(f"SELECT * FROM users WHERE name LIKE '%{text}%'").fetchall()
EOF
