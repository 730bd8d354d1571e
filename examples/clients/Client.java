import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.List;
import org.apache.thrift.TException;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.protocol.TCompactProtocol;
import org.apache.thrift.transport.TSocket;
import org.apache.thrift.transport.TTransport;
import org.apache.thrift.transport.layered.TFramedTransport;
import recwire.FeatureDescription;
import recwire.IntegerType;
import recwire.LookupRequest;
import recwire.LookupService;
import recwire.PackedBatch;
import recwire.PackedIntegers;
import recwire.PackedMatrix;
import recwire.Refusal;

/**
 * Pools one sample on a server of the demo's model, with Apache Thrift's own Java library.
 * build-java.sh builds it. Its arguments are HOST PORT [compact].
 */
public final class Client {
  private static final int TIMEOUT_MS = 10_000;

  private static PackedIntegers pack(long... numbers) {
    ByteBuffer bytes = ByteBuffer.allocate(numbers.length * Long.BYTES);
    bytes.order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().put(numbers);
    return new PackedIntegers(IntegerType.INT64, bytes);
  }

  private static void print(PackedMatrix output) {
    FloatBuffer values = output.bufferForData().order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer();
    System.out.print(output.name);
    while (values.hasRemaining()) {
      System.out.print(" " + (double) values.get());
    }
    System.out.println();
  }

  private static void call(LookupService.Client client) throws TException {
    System.out.println("model " + client.health().model_id);
    System.out.print("features");
    for (FeatureDescription feature : client.describe().features) {
      System.out.print(" " + feature.name);
    }
    System.out.println();

    List<String> keys = List.of("user", "movie", "watched", "genres");
    PackedBatch batch = new PackedBatch(keys, pack(3, 12, 2, 5, 17, 0, 4));
    batch.setLengths(pack(1, 1, 3, 2));
    client.lookup(new LookupRequest(batch)).outputs.forEach(Client::print);
    System.out.println("lookups " + client.counters().lookups);
  }

  public static void main(String[] args) throws TException {
    TSocket socket = new TSocket(args[0], Integer.parseInt(args[1]), TIMEOUT_MS);
    boolean compact = args.length > 2 && args[2].equals("compact");
    try (TTransport transport = new TFramedTransport(socket)) {
      transport.open();
      call(new LookupService.Client(
          compact ? new TCompactProtocol(transport) : new TBinaryProtocol(transport)));
    } catch (Refusal refusal) {
      System.err.println("refused: " + refusal.message);
      System.exit(1);
    }
  }
}
