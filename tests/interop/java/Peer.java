import evolution.OldRecord;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.thrift.TBase;
import org.apache.thrift.TDeserializer;
import org.apache.thrift.TException;
import org.apache.thrift.TSerializer;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.protocol.TCompactProtocol;
import org.apache.thrift.protocol.TJSONProtocol;
import org.apache.thrift.protocol.TProtocolFactory;
import recwire.ModuleEnvelope;

/** Apache's Java in the cross-language tests. conftest.py describes the commands and the cases. */
public final class Peer {
  private static final Map<String, String> TYPE_NAMES =
      Map.of("ebc-envelope", "torchrec.modules.embedding_modules.EmbeddingBagCollection",
          "pea-envelope", "recwire.PooledEmbeddingArch");

  private final TBase<?, ?> value;
  private final String typeName; // null unless the value goes in an envelope
  private final TProtocolFactory protocol;

  private Peer(String name, String protocolName) {
    value = build(name.replace("-envelope", ""));
    typeName = TYPE_NAMES.get(name);
    protocol = findProtocol(protocolName);
  }

  static TProtocolFactory findProtocol(String name) {
    if (name.equals("apache-json")) {
      return new TJSONProtocol.Factory();
    }
    return name.equals("compact") ? new TCompactProtocol.Factory() : new TBinaryProtocol.Factory();
  }

  private static TBase<?, ?> build(String name) {
    switch (name) {
      case "ebc":
        return Cases.ebc();
      case "pea":
        return Cases.pea();
      case "everything":
        return Cases.everything();
      case "unordered":
        return Cases.unordered();
      case "beyond-c-glib":
        return Cases.beyondCGlib();
      case "sparse":
        return Cases.sparse();
      case "implicit":
        return Cases.implicit();
      case "old":
        return Cases.oldRecord();
      case "new":
        return Cases.newRecord();
      case "old-as-new":
        return Cases.oldAsNew();
      case "new-as-old":
        return Cases.newAsOld();
      default:
        throw new IllegalArgumentException("no case is called " + name);
    }
  }

  private byte[] write() throws TException {
    var serializer = new TSerializer(protocol);
    byte[] content = serializer.serialize(value);
    return typeName == null
        ? content
        : serializer.serialize(new ModuleEnvelope(typeName, ByteBuffer.wrap(content)));
  }

  private boolean check(byte[] bytes) throws TException, ReflectiveOperationException {
    var deserializer = new TDeserializer(protocol);
    if (typeName != null) {
      var envelope = new ModuleEnvelope();
      deserializer.deserialize(envelope, bytes);
      if (!typeName.equals(envelope.type_name)) {
        return false;
      }
      bytes = envelope.getMetadata_dict();
    }

    TBase<?, ?> actual = value.getClass().getConstructor().newInstance();
    deserializer.deserialize(actual, bytes);
    return dropEmptyUnion(actual).equals(dropEmptyUnion(value));
  }

  /** The generated equals() throws on a union with no member. */
  private static TBase<?, ?> dropEmptyUnion(TBase<?, ?> value) {
    if (value instanceof OldRecord && !((OldRecord) value).choice.isSet()) {
      ((OldRecord) value).unsetChoice();
    }
    return value;
  }

  private static boolean run(String command, Path path)
      throws IOException, TException, ReflectiveOperationException {
    String[] parts = path.getFileName().toString().split("[.]");
    var peer = new Peer(parts[0], parts[1]);
    if (command.equals("check")) {
      return peer.check(Files.readAllBytes(path));
    }
    Files.write(path, peer.write());
    return true;
  }

  public static void main(String[] args) throws IOException, ReflectiveOperationException {
    for (int i = 1; i < args.length; i++) {
      try {
        System.out.println(run(args[0], Path.of(args[i])) ? "ok" : "differs");
      } catch (TException error) {
        System.out.println(error);
      }
    }
  }
}
