import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.zip.*;
import org.objectweb.asm.*;
import org.objectweb.asm.commons.*;

/**
 * The peer of {@code rewrite --relocate}: ASM's {@code ClassRemapper} between java.util.zip's reader and
 * writer. It computes neither frames nor maxima, and deflates at the fastest level.
 *
 * <p>Usage: AsmRelocate INPUT OUTPUT FROM TO, with dots in the two packages.
 */
public class AsmRelocate {
    public static void main(String[] args) throws IOException {
        String from = args[2].replace('.', '/').concat("/"), to = args[3].replace('.', '/').concat("/");
        Remapper remapper = new Remapper() {
            @Override public String map(String name) {
                return name.startsWith(from) ? to.concat(name.substring(from.length())) : name;
            }
        };
        try (ZipFile in = new ZipFile(args[0]);
                ZipOutputStream out = new ZipOutputStream(new BufferedOutputStream(new FileOutputStream(args[1])))) {
            out.setLevel(Deflater.BEST_SPEED);
            for (ZipEntry entry : Collections.list(in.entries())) {
                String name = remapper.map(entry.getName());
                byte[] bytes = in.getInputStream(entry).readAllBytes();
                if (name.endsWith(".class")) {
                    ClassWriter writer = new ClassWriter(0);
                    new ClassReader(bytes).accept(new ClassRemapper(writer, remapper), 0);
                    bytes = writer.toByteArray();
                } else if (name.startsWith("META-INF/services/")) {
                    name = name.replace(args[2], args[3]);
                    bytes = new String(bytes, StandardCharsets.UTF_8).replace(args[2], args[3]).getBytes(StandardCharsets.UTF_8);
                }
                out.putNextEntry(new ZipEntry(name));
                out.write(bytes);
            }
        }
    }
}
