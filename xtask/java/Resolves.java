import java.lang.invoke.*;
import java.net.*;
import java.nio.file.Path;
import java.util.*;
import java.util.zip.*;
import org.objectweb.asm.*;

/**
 * Has the JVM resolve each field and method that the code of a jar refers to, with the access of the
 * class that does, before and after a relocation. Classes and instructions must have kept their order.
 *
 * <p>Usage: Resolves BEFORE AFTER. Exits 1 if a reference resolves only before, or if none resolves.
 */
public class Resolves implements Opcodes {
    record Reference(String text, boolean resolves) {}

    public static void main(String[] args) throws Exception {
        List<Reference> before = references(args[0]), after = references(args[1]);
        int lost = 0;
        for (int i = 0; i < Math.min(before.size(), after.size()); i++)
            if (before.get(i).resolves && !after.get(i).resolves && lost++ < 20) System.out.println("lost " + after.get(i).text);
        long resolved = after.stream().filter(Reference::resolves).count();
        System.out.printf("references %d and %d, resolved %d, lost %d%n", before.size(), after.size(), resolved, lost);
        System.exit(lost == 0 && resolved > 0 && before.size() == after.size() ? 0 : 1);
    }

    static List<Reference> references(String path) throws Exception {
        ClassLoader loader = new URLClassLoader(new URL[] {Path.of(path).toUri().toURL()}, ClassLoader.getPlatformClassLoader());
        List<Reference> all = new ArrayList<>();
        try (ZipFile jar = new ZipFile(path)) {
            for (ZipEntry entry : jar.stream().filter(e -> e.getName().endsWith(".class")).toList()) {
                ClassReader reader = new ClassReader(jar.getInputStream(entry));
                for (Handle member : members(reader))
                    all.add(new Reference(member + " in " + reader.getClassName(), resolves(loader, reader.getClassName(), member)));
            }
        }
        return all;
    }

    static List<Handle> members(ClassReader reader) {
        List<Handle> members = new ArrayList<>();
        MethodVisitor code = new MethodVisitor(ASM9) {
            @Override public void visitFieldInsn(int opcode, String owner, String name, String type) {
                members.add(new Handle(opcode <= PUTSTATIC ? H_GETSTATIC : H_GETFIELD, owner, name, type, false));
            }

            @Override public void visitMethodInsn(int opcode, String owner, String name, String type, boolean isInterface) {
                members.add(new Handle(opcode == INVOKESTATIC ? H_INVOKESTATIC : H_INVOKEVIRTUAL, owner, name, type, isInterface));
            }

            @Override public void visitInvokeDynamicInsn(String name, String type, Handle bootstrap, Object... arguments) {
                for (Object argument : arguments) if (argument instanceof Handle handle) members.add(handle);
            }
        };
        reader.accept(new ClassVisitor(ASM9) {
            @Override public MethodVisitor visitMethod(int flags, String name, String type, String signature, String[] thrown) {
                return code;
            }
        }, 0);
        return members;
    }

    static boolean resolves(ClassLoader loader, String user, Handle member) {
        try {
            var lookup = MethodHandles.privateLookupIn(Class.forName(user.replace('/', '.'), false, loader), MethodHandles.lookup());
            Class<?> owner = Class.forName(member.getOwner().replace('/', '.'), false, loader);
            String name = member.getName();
            MethodType type = MethodType.fromMethodDescriptorString((member.getTag() <= H_PUTSTATIC ? "()" : "") + member.getDesc(), loader);
            switch (member.getTag()) {
                case H_GETFIELD, H_PUTFIELD -> lookup.findGetter(owner, name, type.returnType());
                case H_GETSTATIC, H_PUTSTATIC -> lookup.findStaticGetter(owner, name, type.returnType());
                case H_INVOKESTATIC -> lookup.findStatic(owner, name, type);
                default -> {
                    if (name.equals("<init>")) lookup.findConstructor(owner, type);
                    else lookup.findVirtual(owner, name, type);
                }
            }
            return true;
        } catch (ReflectiveOperationException | LinkageError | TypeNotPresentException e) {
            return false;
        }
    }
}
