import java.nio.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;

/**
 * Compares two zips entry by entry, as stored: the central record but for its offset, the local header
 * and the compressed bytes. It reads neither zip64 nor a zip behind a script.
 *
 * <p>Usage: SameEntries BEFORE AFTER NAME. Exits 1 unless the entry NAME differs, and no other.
 */
public class SameEntries {
    record Entry(String name, ByteBuffer beforeOffset, ByteBuffer behindOffset, ByteBuffer local) {}

    public static void main(String[] args) throws Exception {
        List<Entry> before = entries(args[0]), after = entries(args[1]);
        List<String> different = new ArrayList<>();
        for (int i = 0; i < Math.min(before.size(), after.size()); i++)
            if (!before.get(i).equals(after.get(i))) different.add(before.get(i).name);
        System.out.printf("entries %d and %d, different %s%n", before.size(), after.size(), different);
        System.exit(before.size() == after.size() && different.equals(List.of(args[2])) ? 0 : 1);
    }

    static List<Entry> entries(String path) throws Exception {
        ByteBuffer zip = ByteBuffer.wrap(Files.readAllBytes(Path.of(path))).order(ByteOrder.LITTLE_ENDIAN);
        int end = zip.limit() - 22;
        while (zip.getInt(end) != 0x06054b50) end--;
        List<Entry> entries = new ArrayList<>();
        for (int at = zip.getInt(end + 16), length; at < end; at += length) {
            length = 46 + zip.getChar(at + 28) + zip.getChar(at + 30) + zip.getChar(at + 32);
            int local = zip.getInt(at + 42);
            int localLength = 30 + zip.getChar(local + 26) + zip.getChar(local + 28) + zip.getInt(at + 20);
            String name = new String(zip.array(), at + 46, zip.getChar(at + 28), StandardCharsets.UTF_8);
            entries.add(new Entry(name, zip.slice(at, 42), zip.slice(at + 46, length - 46), zip.slice(local, localLength)));
        }
        return entries;
    }
}
