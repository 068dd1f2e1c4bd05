import java.io.*;
import java.util.*;
import java.util.zip.*;
import org.objectweb.asm.*;

/**
 * The job of `regrind patch --on-entry probe/Probe.hit`, as a user of ASM would write it. It does a little
 * less: it verifies nothing, and hooks a constructor at its start.
 *
 * <p>Usage: PatchJar INPUT OUTPUT.
 */
public class PatchJar {
    public static void main(String[] args) throws IOException {
        try (ZipFile in = new ZipFile(args[0]);
                ZipOutputStream out = new ZipOutputStream(new BufferedOutputStream(new FileOutputStream(args[1]), 1 << 16))) {
            for (ZipEntry entry : Collections.list(in.entries())) {
                byte[] bytes = in.getInputStream(entry).readAllBytes();
                out.putNextEntry(new ZipEntry(entry.getName()));
                out.write(entry.getName().endsWith(".class") ? patch(bytes) : bytes);
            }
        }
    }

    static byte[] patch(byte[] bytes) {
        ClassReader reader = new ClassReader(bytes);
        ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
        reader.accept(new ClassVisitor(Opcodes.ASM9, writer) {
            @Override public MethodVisitor visitMethod(int access, String name, String descriptor, String signature, String[] thrown) {
                return new MethodVisitor(api, super.visitMethod(access, name, descriptor, signature, thrown)) {
                    @Override public void visitCode() {
                        super.visitCode();
                        super.visitLdcInsn(reader.getClassName() + "." + name + descriptor);
                        super.visitMethodInsn(Opcodes.INVOKESTATIC, "probe/Probe", "hit", "(Ljava/lang/String;)V", false);
                    }
                };
            }
        }, 0);
        return writer.toByteArray();
    }
}
