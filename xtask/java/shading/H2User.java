import java.sql.*;
import java.util.ServiceLoader;

/** Prints the package of the driver that it finds, and then a query's result and the message of a duplicate key. */
public class H2User {
    public static void main(String[] args) throws Exception {
        Driver driver = ServiceLoader.load(Driver.class).findFirst().orElseThrow();
        System.out.println(driver.getClass().getPackageName());
        try (Connection db = driver.connect("jdbc:h2:mem:", null); Statement sql = db.createStatement()) {
            sql.execute("create table t(id int primary key) as select x from system_range(1, 100)");
            ResultSet rows = sql.executeQuery("select sum(id) from t");
            rows.next();
            System.out.print(rows.getInt(1) + " ");
            sql.execute("insert into t values (1)");
        } catch (SQLIntegrityConstraintViolationException e) {
            System.out.println(e.getMessage().lines().findFirst().orElseThrow());
        }
    }
}
