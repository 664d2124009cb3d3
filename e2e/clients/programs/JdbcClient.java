import java.math.BigDecimal;
import java.net.URI;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.Date;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.sql.Timestamp;
import java.util.Set;
import java.util.TimeZone;
import java.util.concurrent.FutureTask;
import org.postgresql.PGConnection;

/** Uses the database at the URL given through pgJDBC, and prints what it sees. */
public class JdbcClient {
    static final String ENDLESS = "SELECT count(*) FROM sales a, sales b, sales c, sales d WHERE (a.id * b.id + c.id * d.id) % 1000003 = 7";
    /** These columns of metadata are sizes on disk. */
    static final Set<String> UNSTABLE = Set.of("cardinality", "pages");

    public static void main(String[] args) throws Exception {
        TimeZone.setDefault(TimeZone.getTimeZone("Europe/Berlin"));
        URI url = new URI(args[0]);
        String[] login = (url.getUserInfo() + ":").split(":", -1);
        String address = "jdbc:postgresql://" + url.getHost() + ":" + url.getPort() + url.getPath();
        try (Connection connection = DriverManager.getConnection(address, login[0], login[1])) {
            System.out.println(connection.isValid(30) + " " + connection.getSchema() + " " + connection.getTransactionIsolation());
            metadata(connection.getMetaData());
            rows(connection);
            hits(connection);
            transaction(connection);
        }
    }

    static void print(String label, ResultSet rows) throws SQLException {
        ResultSetMetaData columns = rows.getMetaData();
        while (rows.next()) {
            StringBuilder line = new StringBuilder(label);
            for (int i = 1; i <= columns.getColumnCount(); i++) {
                if (!UNSTABLE.contains(columns.getColumnLabel(i).toLowerCase())) {
                    line.append('|').append(rows.getObject(i));
                }
            }
            System.out.println(line);
        }
    }

    static void metadata(DatabaseMetaData database) throws SQLException {
        System.out.println(database.getDatabaseMajorVersion() + " " + database.getMaxColumnNameLength() + " "
                + database.getDefaultTransactionIsolation() + " " + database.getSQLKeywords().contains("vacuum"));
        print("schema", database.getSchemas(null, "p%"));
        print("table", database.getTables(null, "public", "%", new String[] {"TABLE", "VIEW"}));
        print("column", database.getColumns(null, "public", "%", "%"));
        print("primary key", database.getPrimaryKeys(null, "public", "sales"));
        print("imported key", database.getImportedKeys(null, "public", "sales"));
        print("exported key", database.getExportedKeys(null, "public", "store"));
        print("index", database.getIndexInfo(null, "public", "sales", false, true));
        print("row identity", database.getBestRowIdentifier(null, "public", "sales", 0, false));
        print("function", database.getFunctions(null, "public", "%"));
        print("procedure", database.getProcedures(null, "public", "%"));
        print("type", database.getUDTs(null, "public", "%", null));
        for (ResultSet types = database.getTypeInfo(); types.next();) {
            if (Set.of("int4", "numeric", "text", "timestamptz").contains(types.getString(1))) {
                System.out.println("type " + types.getString(1) + " " + types.getInt(2));
            }
        }
    }

    /** From the fifth execution on, the driver names the statement and asks for binary results. */
    static void rows(Connection connection) throws SQLException {
        try (PreparedStatement query = connection.prepareStatement(
                "SELECT * FROM sales WHERE id = ANY(?) AND price > ? AND paid_at > ? AND sold_at > ? AND returned = ? ORDER BY id")) {
            for (int run = 0; run < 8; run++) {
                query.setArray(1, connection.createArrayOf("int4", new Integer[] {run, run + 20}));
                query.setBigDecimal(2, new BigDecimal("1.25"));
                query.setTimestamp(3, Timestamp.valueOf("2022-01-01 10:00:00.5"));
                query.setTimestamp(4, Timestamp.valueOf("2022-01-01 10:00:00"));
                query.setBoolean(5, false);
                print("row", query.executeQuery());
            }
            ResultSetMetaData columns = query.getMetaData();
            for (int i = 1; i <= columns.getColumnCount(); i++) {
                System.out.println("result " + columns.getTableName(i) + "." + columns.getColumnName(i) + " " + columns.getColumnTypeName(i)
                        + " " + columns.getPrecision(i) + " " + columns.getScale(i) + " " + columns.isNullable(i));
            }
        }
    }

    static void hits(Connection connection) throws SQLException {
        connection.createStatement().execute("SET cubist.pushdown = off");
        try (PreparedStatement query = connection.prepareStatement(
                "SELECT sold_on, sum(price), count(*) FROM sales WHERE sold_on >= ? AND channel = ? GROUP BY 1 ORDER BY 1 LIMIT ?")) {
            for (int month = 1; month <= 8; month++) {
                query.setDate(1, Date.valueOf("2024-" + month + "-1"));
                query.setString(2, "web");
                query.setInt(3, 2);
                print("hit", query.executeQuery());
            }
        }
        connection.createStatement().execute("RESET cubist.pushdown");
    }

    /** It keeps cancelling, since a server ignores a cancel that comes before the query. */
    static void cancel(Connection connection) throws Exception {
        PGConnection driver = connection.unwrap(PGConnection.class);
        FutureTask<String> query = new FutureTask<>(() -> {
            try {
                return "answered " + connection.createStatement().execute(ENDLESS);
            } catch (SQLException e) {
                return "cancelled " + e.getSQLState();
            }
        });
        new Thread(query).start();
        for (Thread.sleep(200); !query.isDone(); Thread.sleep(200)) {
            driver.cancelQuery();
        }
        System.out.println(query.get());
    }

    static void transaction(Connection connection) throws Exception {
        connection.setReadOnly(true);
        connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        connection.setAutoCommit(false);
        Statement fetched = connection.createStatement();
        Statement other = connection.createStatement();
        fetched.setFetchSize(25);
        ResultSet ids = fetched.executeQuery("SELECT id FROM sales ORDER BY id");
        other.setMaxRows(2);
        print("limited", other.executeQuery("SELECT name FROM product ORDER BY id"));
        for (String sql : new String[] {"CREATE LOCAL TEMPORARY TABLE \"#check\" (n integer) ON COMMIT PRESERVE ROWS", "SELECT nothing"}) {
            Savepoint savepoint = connection.setSavepoint();
            try {
                other.execute(sql);
            } catch (SQLException e) {
                System.out.println("error " + e.getSQLState());
                connection.rollback(savepoint);
            }
        }
        long sum = 0;
        while (ids.next()) {
            sum += ids.getLong(1);
        }
        System.out.println("fetched " + sum);
        cancel(connection);
        connection.rollback();
        print("afterwards", other.executeQuery("SELECT count(*) FROM store"));
    }
}
