"""Real databases to run the exported SQL in. The servers listen on a private socket only."""

import csv
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pymysql
import pytest
from waiting import until

from explain_core.export.scorecard.sql.dialects import dialect_named


def records(frame):
    return list(frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None))


def heading_of(path, separator):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return next(csv.reader(file, delimiter=separator))


class Database:
    """`load` stores a frame under its own types, and `load_csv` a file by the database's loader."""

    dialect = None

    def run(self, sql, frame):
        self.load(frame)
        return self.query(sql)

    def create(self, types):
        name = dialect_named(self.dialect).name
        self.execute("DROP TABLE IF EXISTS data")
        self.execute(f"CREATE TABLE data ({', '.join(f'{name(c)} {t}' for c, t in types.items())})")

    def create_for(self, frame):
        self.create({name: self.types.get(one.kind, "TEXT") for name, one in frame.dtypes.items()})

    def execute(self, sql):
        cursor = self.connection.cursor()
        cursor.execute(sql)
        return cursor

    def query(self, sql):
        cursor = self.execute(sql)
        names = [column[0] for column in cursor.description]
        frame = pd.DataFrame.from_records(list(cursor.fetchall()), columns=names, coerce_float=True)
        return frame.astype({name: float for name in names if frame[name].isna().all()})


class SQLite(Database):
    def __init__(self):
        self.connection = sqlite3.connect(":memory:")

    def load(self, frame):
        frame.to_sql("data", self.connection, index=False, if_exists="replace")

    def load_csv(self, path, separator=","):
        # As its shell's .import does: every cell is text, and an empty one is no NULL.
        self.load(pd.read_csv(path, sep=separator, dtype=object, keep_default_na=False))


class DuckDB(Database):
    def __init__(self):
        self.connection = duckdb.connect(config={"threads": 1})

    def load(self, frame):
        self.connection.register("given", frame)
        self.connection.execute("CREATE OR REPLACE TABLE data AS SELECT * FROM given")

    def load_csv(self, path, separator=","):
        self.execute(
            f"CREATE OR REPLACE TABLE data AS FROM read_csv('{path}', sep = '{separator}')"
        )


class PostgreSQL(Database):
    dialect = "postgres"

    def __init__(self, folder):
        self.connection = psycopg.connect(
            host=str(folder), user="tester", dbname="postgres", autocommit=True
        )
        self.types = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP"}

    def create(self, types):
        super().create(types)
        # One row to a page, or a short row would fill a gap further up and change the order.
        self.execute("ALTER TABLE data ADD COLUMN padding CHAR(900) DEFAULT ''")
        self.execute("ALTER TABLE data SET (fillfactor = 10)")
        self.columns = ", ".join(map(dialect_named(self.dialect).name, types))

    def load(self, frame):
        self.create_for(frame)
        with self.connection.cursor().copy(f"COPY data ({self.columns}) FROM STDIN") as copy:
            for row in records(frame):
                copy.write_row(row)

    def load_csv(self, path, separator=","):
        self.create(dict.fromkeys(heading_of(path, separator), "TEXT"))
        command = (
            f"COPY data ({self.columns}) FROM STDIN (FORMAT csv, HEADER, DELIMITER '{separator}')"
        )
        with self.connection.cursor().copy(command) as copy:
            copy.write(Path(path).read_bytes())


class MariaDB(Database):
    dialect = "mysql"

    def __init__(self, socket):
        self.connection = pymysql.connect(
            unix_socket=str(socket), local_infile=True, autocommit=True
        )
        # The usual collation, which ignores case and accents.
        self.execute("CREATE DATABASE IF NOT EXISTS scores COLLATE utf8mb4_general_ci")
        self.execute("USE scores")
        self.types = {"f": "DOUBLE", "i": "BIGINT", "b": "BOOLEAN", "M": "DATETIME"}

    def load(self, frame):
        self.create_for(frame)
        largest = np.finfo(float).max
        rows = records(frame.replace({np.inf: largest, -np.inf: -largest}))  # it has no infinity
        insert = f"INSERT INTO data VALUES ({', '.join(['%s'] * frame.shape[1])})"
        self.connection.cursor().executemany(insert, rows)

    def load_csv(self, path, separator=","):
        self.create(dict.fromkeys(heading_of(path, separator), "TEXT"))
        self.execute(
            f"LOAD DATA LOCAL INFILE '{path}' INTO TABLE data CHARACTER SET utf8mb4 FIELDS "
            f"TERMINATED BY '{separator}' OPTIONALLY ENCLOSED BY '\"' ESCAPED BY '' IGNORE 1 LINES"
        )


def program(name):
    """Debian keeps these off the path. Without one the test skips, or fails in CI."""
    folders = [*os.get_exec_path(), "/usr/sbin", *Path("/usr/lib/postgresql").glob("*/bin")]
    if found := shutil.which(name, path=os.pathsep.join(map(str, folders))):
        return found
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


@contextmanager
def served(make, serve, connect):
    """Make a server's files, start it, and connect. Neither server will run as root."""
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        quiet = {
            "cwd": folder,
            "user": user,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.STDOUT,
        }
        subprocess.run([part.format(folder) for part in make], check=True, **quiet)
        with subprocess.Popen([part.format(folder) for part in serve], **quiet) as server:

            def connected():
                try:
                    return connect(Path(folder))
                except (psycopg.OperationalError, pymysql.OperationalError):
                    return None

            try:
                database = until(connected)
                with closing(database.connection):
                    yield database
            finally:
                server.terminate()


def postgres():
    make = [
        program("initdb"),
        "data",
        "-U",
        "tester",
        "-E",
        "UTF8",
        "--locale=C.UTF-8",
        "--no-sync",
    ]
    serve = [program("postgres"), "-D", "data", "-k", "{}", "-h", "", "-F"]
    return served(make, serve, PostgreSQL)


def mariadb():
    options = ["--no-defaults", "--datadir={}/data", "--innodb-log-file-size=8M"]
    serve = [
        program("mariadbd"),
        *options,
        "--socket={}/socket",
        "--skip-networking",
        "--skip-grant-tables",
    ]
    return served(
        [program("mariadb-install-db"), *options], serve, lambda at: MariaDB(at / "socket")
    )


@contextmanager
def in_memory(kind):
    database = kind()
    with closing(database.connection):
        yield database


def opened(name):
    """A context that gives the database of this name."""
    servers = {"postgres": postgres, "mariadb": mariadb}
    return servers[name]() if name in servers else in_memory(SQLite if name == "sqlite" else DuckDB)
