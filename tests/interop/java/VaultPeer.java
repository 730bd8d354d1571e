import common.Health;
import common.Unavailable;
import everything.Refusal;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.apache.http.impl.client.HttpClients;
import org.apache.thrift.TApplicationException;
import org.apache.thrift.TDeserializer;
import org.apache.thrift.TException;
import org.apache.thrift.TMultiplexedProcessor;
import org.apache.thrift.TProcessor;
import org.apache.thrift.protocol.TMultiplexedProtocol;
import org.apache.thrift.protocol.TProtocol;
import org.apache.thrift.protocol.TProtocolFactory;
import org.apache.thrift.server.TServer;
import org.apache.thrift.server.TServlet;
import org.apache.thrift.server.TSimpleServer;
import org.apache.thrift.transport.THttpClient;
import org.apache.thrift.transport.TServerSocket;
import org.apache.thrift.transport.TSocket;
import org.apache.thrift.transport.TTransport;
import org.apache.thrift.transport.TTransportException;
import org.apache.thrift.transport.TTransportFactory;
import org.apache.thrift.transport.TZlibTransport;
import org.apache.thrift.transport.layered.TFramedTransport;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;
import vault.Sample;
import vault.Vault;

/** Apache's Java as a client and a server of Vault. test_calls.py describes the commands. */
public final class VaultPeer extends TTransportFactory {
  private static final String HOST = "127.0.0.1";
  private static final int TIMEOUT_MS = 30_000;

  private final String way;
  private final TProtocolFactory protocols;

  private VaultPeer(String way) {
    if (way.contains("/header")) {
      throw new UnsupportedOperationException("no header transport");
    }
    this.way = way;
    protocols = Peer.findProtocol(way.split("/")[0]);
  }

  @Override
  public TTransport getTransport(TTransport base) throws TTransportException {
    TTransport layer = way.contains("/framed") ? new TFramedTransport(base) : base;
    return way.contains("/zlib") ? new TZlibTransport(layer) : layer;
  }

  private static final class Handler implements Vault.Iface {
    private volatile Sample kept = new Sample();
    private volatile String lastNote = "";

    @Override
    public String ping() {
      return "vault";
    }

    @Override
    public void keep(Sample sample) throws Refusal {
      if (!sample.isSetEvery()) {
        throw new Refusal(400, "empty");
      }
      kept = sample;
    }

    @Override
    public Sample take() {
      Sample sample = kept;
      kept = new Sample();
      return sample;
    }

    @Override
    public double divide(double a, double b) throws Unavailable {
      if (b == 0) {
        throw new Unavailable("zero");
      }
      return a / b;
    }

    @Override
    public void note(String text) {
      lastNote = text;
    }

    @Override
    public String lastNote() {
      return lastNote;
    }
  }

  private static TProcessor newProcessor() {
    var vault = new Vault.Processor<>(new Handler());
    var processor = new TMultiplexedProcessor();
    processor.registerDefault(vault);
    processor.registerProcessor("Vault", vault);
    processor.registerProcessor("Health", new Health.Processor<Health.Iface>(() -> "health"));
    return processor;
  }

  /** Gives the port. */
  private int startServer(TProcessor processor) throws Exception {
    var address = new InetSocketAddress(HOST, 0);
    if (way.contains("/http")) {
      return startServlet(processor, address);
    }
    var socket = new TServerSocket(address);
    var settings = new TServer.Args(socket).processor(processor);
    new Thread(new TSimpleServer(settings.transportFactory(this).protocolFactory(protocols))::serve)
        .start();
    return socket.getServerSocket().getLocalPort();
  }

  private int startServlet(TProcessor processor, InetSocketAddress address) throws Exception {
    if (way.contains("/zlib")) {
      throw new UnsupportedOperationException("TServlet takes no transport");
    }
    var server = new Server(address);
    new ServletContextHandler(server, "/")
        .addServlet(new ServletHolder(new TServlet(processor, protocols)), "/");
    server.start();
    return server.getURI().getPort();
  }

  private interface Call {
    void run() throws TException;
  }

  private static <E extends TException> E thrown(Class<E> kind, Call call) throws TException {
    try {
      call.run();
    } catch (TException exception) {
      if (kind.isInstance(exception)) {
        return kind.cast(exception);
      }
      throw exception;
    }
    throw new TException("no " + kind);
  }

  private static void expect(Object actual, Object expected) throws TException {
    if (!actual.equals(expected)) {
      throw new TException("a wrong " + expected.getClass());
    }
  }

  private void callEachMethod(TProtocol protocol, Sample sample) throws TException {
    var vault = new Vault.Client(protocol);
    expect(vault.ping(), "vault");
    vault.keep(sample);
    expect(vault.take(), sample);
    expect(thrown(Refusal.class, () -> vault.keep(new Sample())).code, 400);
    expect(vault.divide(1, 8), 0.125);
    expect(thrown(Unavailable.class, () -> vault.divide(1, 0)).reason, "zero");

    var health = new Vault.Client(new TMultiplexedProtocol(protocol, "Health"));
    expect(health.ping(), "health");
    expect(thrown(TApplicationException.class, health::take).getType(),
        TApplicationException.UNKNOWN_METHOD);

    var named = new Vault.Client(new TMultiplexedProtocol(protocol, "Vault"));
    named.note(way);
    expect(named.lastNote(), way);
  }

  private TTransport connect(int port) throws TException {
    if (way.contains("/http")) {
      // A zlib stream cannot share the JDK's pool of connections.
      String url = "http://" + HOST + ":" + port + "/";
      var client = way.contains("/zlib") ? new THttpClient(url, HttpClients.createMinimal())
                                         : new THttpClient(url);
      client.setReadTimeout(TIMEOUT_MS);
      return client;
    }
    var socket = new TSocket(HOST, port, TIMEOUT_MS);
    socket.open();
    return socket;
  }

  private String call(Sample sample, int port) throws TException {
    try (TTransport base = connect(port)) {
      callEachMethod(protocols.getProtocol(getTransport(base)), sample);
    }
    return "ok";
  }

  private static void report(Callable<?> action) {
    try {
      System.out.println(action.call());
    } catch (Exception error) {
      System.out.println(error);
    }
  }

  public static void main(String[] args) throws IOException, TException {
    if (args[0].equals("serve")) {
      TProcessor processor = newProcessor();
      for (int i = 1; i < args.length; i++) {
        String way = args[i];
        report(() -> new VaultPeer(way).startServer(processor));
      }
      System.in.read();
      System.exit(0);
    }

    var sample = new Sample();
    new TDeserializer().deserialize(sample, Files.readAllBytes(Path.of(args[1])));
    for (int i = 2; i + 1 < args.length; i += 2) {
      String way = args[i];
      int port = Integer.parseInt(args[i + 1]);
      report(() -> new VaultPeer(way).call(sample, port));
    }
  }
}
