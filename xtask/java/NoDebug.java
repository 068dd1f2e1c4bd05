import java.io.*;
import java.util.*;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.zip.*;

/**
 * Counts the debug attributes that {@code javap -v} shows in a jar.
 *
 * <p>Usage: NoDebug JAR. Exits 1 if there is one, or if javap did not show every class.
 */
public class NoDebug {
    static final Pattern DEBUG = Pattern.compile(
            " *(LineNumberTable|LocalVariable(Type)?Table|CharacterRangeTable|Source(File|DebugExtension|ID)|CompilationID):.*");

    public static void main(String[] args) throws Exception {
        List<String> urls;
        try (ZipFile jar = new ZipFile(args[0])) {
            String root = "jar:" + new File(args[0]).toURI() + "!/";
            urls = jar.stream().map(entry -> root + entry.getName()).filter(url -> url.endsWith(".class")).toList();
        }
        long shown = 0, debug = 0;
        for (int start = 0; start < urls.size(); start += 200) {
            List<String> options = new ArrayList<>(List.of("-v", "-p"));
            options.addAll(urls.subList(start, Math.min(start + 200, urls.size())));
            StringWriter text = new StringWriter();
            ToolProvider.findFirst("javap").orElseThrow().run(new PrintWriter(text), new PrintWriter(System.err), options.toArray(String[]::new));
            shown += text.toString().lines().filter(line -> line.startsWith("Classfile ")).count();
            debug += text.toString().lines().filter(DEBUG.asMatchPredicate()).count();
        }
        System.out.printf("javap shows %d of %d classes, with %d debug attributes%n", shown, urls.size(), debug);
        System.exit(debug == 0 && shown == urls.size() ? 0 : 1);
    }
}
