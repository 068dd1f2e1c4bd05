import com.google.common.base.Function;
import com.google.common.cache.*;
import com.google.common.collect.ImmutableList;
import java.io.*;

/** Prints the package of Guava's caches, and then what a cache makes of a lambda that was serialized. */
public class GuavaUser {
    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Exception {
        ImmutableList<String> words = ImmutableList.of("zero", "one", "two");
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject((Function<Integer, ImmutableList<String>> & Serializable) n -> words.subList(0, n));
        }
        Object read = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
        var loader = CacheLoader.from((Function<Integer, ImmutableList<String>>) read);
        var cache = CacheBuilder.newBuilder().maximumSize(1).recordStats().build(loader);
        System.out.println(Cache.class.getPackageName());
        System.out.println(cache.get(2) + " " + cache.get(2) + " " + cache.get(3) + " hits=" + cache.stats().hitCount());
    }
}
