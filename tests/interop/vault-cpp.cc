// Apache's C++ as a client and a server of Vault. test_calls.py describes the commands.
#include "Vault.h"

#include <fstream>
#include <future>
#include <iostream>
#include <thread>
#include <thrift/processor/TMultiplexedProcessor.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/protocol/THeaderProtocol.h>
#include <thrift/protocol/TJSONProtocol.h>
#include <thrift/protocol/TMultiplexedProtocol.h>
#include <thrift/server/TSimpleServer.h>
#include <thrift/transport/THttpClient.h>
#include <thrift/transport/THttpServer.h>
#include <thrift/transport/TServerSocket.h>
#include <thrift/transport/TSocket.h>
#include <thrift/transport/TZlibTransport.h>

#define EXPECT(condition) ((condition) ? void () : throw std::runtime_error ("not " #condition))

// Apache's generator declares this, and leaves it to us.
bool
vault::Key::operator<(const Key &other) const
{
  return number < other.number;
}

namespace
{
using namespace apache::thrift;
using namespace apache::thrift::protocol;
using namespace apache::thrift::server;
using namespace apache::thrift::transport;
using namespace vault;
using std::make_shared;
using std::shared_ptr;
using std::string;

constexpr const char *host = "127.0.0.1";
constexpr int timeout_ms = 30000;

// The layers of one way to talk.
class Stack : public TTransportFactory, public TProtocolFactory
{
public:
  Stack (string way, bool is_server) : way (std::move (way)), is_server (is_server) {}

  bool
  has (const char *word) const
  {
    return way.find (word) != string::npos;
  }

  shared_ptr<TTransport>
  getTransport (shared_ptr<TTransport> socket) override
  {
    if (has ("/header"))
      return socket;
    shared_ptr<TTransport> layer = make_shared<TBufferedTransport> (socket);
    if (has ("/framed"))
      layer = make_shared<TFramedTransport> (socket);
    else if (has ("/http") && is_server)
      layer = make_shared<THttpServer> (layer);
    else if (has ("/http"))
      layer = make_shared<THttpClient> (layer, host, "/");
    return has ("/zlib") ? make_shared<TZlibTransport> (layer) : layer;
  }

  shared_ptr<TProtocol>
  getProtocol (shared_ptr<TTransport> transport) override
  {
    if (has ("/header"))
      return open_header (transport);
    if (has ("json"))
      return make_shared<TJSONProtocol> (transport);
    if (has ("compact"))
      return make_shared<TCompactProtocol> (transport);
    return make_shared<TBinaryProtocol> (transport);
  }

  // The header protocol is one object for both directions.
  shared_ptr<TProtocol>
  getProtocol (shared_ptr<TTransport> input, shared_ptr<TTransport>) override
  {
    return getProtocol (input);
  }

private:
  shared_ptr<TProtocol>
  open_header (const shared_ptr<TTransport> &socket) const
  {
    auto id = has ("json")      ? T_JSON_PROTOCOL
              : has ("compact") ? T_COMPACT_PROTOCOL
                                : T_BINARY_PROTOCOL;
    auto protocol = make_shared<THeaderProtocol> (socket, id);
    // It inflates a message into the buffer that it sized for the compressed one.
    if (has ("/zlib"))
      throw std::runtime_error ("the zlib transform is unsafe");
    return protocol;
  }

  string way;
  bool is_server;
};

struct HealthHandler : common::HealthIf
{
  void
  ping (string &name) override
  {
    name = "health";
  }
};

struct VaultHandler : VaultIf
{
  Sample kept;
  string last_note;

  void
  ping (string &name) override
  {
    name = "vault";
  }

  void
  keep (const Sample &sample) override
  {
    everything::Refusal refusal;
    refusal.code = 400;
    kept = sample.__isset.every ? sample : throw everything::Refusal (refusal);
  }

  void
  take (Sample &sample) override
  {
    std::swap (sample, kept);
  }

  double
  divide (double a, double b) override
  {
    common::Unavailable unavailable;
    unavailable.reason = "zero";
    return b != 0 ? a / b : throw common::Unavailable (unavailable);
  }

  void
  note (const string &text) override
  {
    last_note = text;
  }

  void
  lastNote (string &text) override
  {
    text = last_note;
  }
};

shared_ptr<TProcessor>
new_processor ()
{
  auto vault = make_shared<VaultProcessor> (make_shared<VaultHandler> ());
  auto processor = make_shared<TMultiplexedProcessor> ();
  processor->registerDefault (vault);
  processor->registerProcessor ("Vault", vault);
  processor->registerProcessor (
      "Health", make_shared<common::HealthProcessor> (make_shared<HealthHandler> ()));
  return processor;
}

// Gives the port.
string
start_server (const shared_ptr<TProcessor> &processor, const string &way)
{
  auto stack = make_shared<Stack> (way, true);
  stack->getProtocol (make_shared<TMemoryBuffer> ()); // throws now if there is no such protocol
  auto socket = make_shared<TServerSocket> (host, 0);
  auto server = make_shared<TSimpleServer> (processor, socket, stack, stack);
  if (stack->has ("/header"))
    server->setOutputProtocolFactory (nullptr);

  auto listening = make_shared<std::promise<void>> ();
  socket->setListenCallback ([listening] (int) { listening->set_value (); });
  std::thread ([server] { server->serve (); }).detach ();
  listening->get_future ().wait ();
  return std::to_string (socket->getPort ());
}

template <typename Exception, typename Call>
Exception
thrown (const Call &call)
{
  try
    {
      call ();
    }
  catch (const Exception &exception)
    {
      return exception;
    }
  throw std::runtime_error ("no exception");
}

void
call_each_method (const shared_ptr<TProtocol> &protocol, const Sample &sample, const string &way)
{
  string text;
  Sample taken;
  VaultClient vault (protocol);
  vault.ping (text);
  EXPECT (text == "vault");
  vault.keep (sample);
  vault.take (taken);
  EXPECT (taken == sample);
  EXPECT (thrown<everything::Refusal> ([&] { vault.keep ({}); }).code == 400);
  EXPECT (vault.divide (1, 8) == 0.125);
  EXPECT (thrown<common::Unavailable> ([&] { vault.divide (1, 0); }).reason == "zero");

  VaultClient health (make_shared<TMultiplexedProtocol> (protocol, "Health"));
  health.ping (text);
  EXPECT (text == "health");
  auto unknown = thrown<TApplicationException> ([&] { health.take (taken); });
  EXPECT (unknown.getType () == TApplicationException::UNKNOWN_METHOD);

  VaultClient named (make_shared<TMultiplexedProtocol> (protocol, "Vault"));
  named.note (way);
  named.lastNote (text);
  EXPECT (text == way);
}

string
call (const Sample &sample, const string &way, int port)
{
  Stack stack (way, false);
  auto socket = make_shared<TSocket> (host, port);
  socket->setRecvTimeout (timeout_ms);
  auto protocol = stack.getProtocol (stack.getTransport (socket));
  socket->open ();
  call_each_method (protocol, sample, way);
  return "ok";
}

Sample
read_sample (const char *path)
{
  std::ifstream file (path);
  string bytes (std::istreambuf_iterator<char> (file), {});
  TBinaryProtocol protocol (
      make_shared<TMemoryBuffer> (reinterpret_cast<uint8_t *> (bytes.data ()), bytes.size ()));
  Sample sample;
  sample.read (&protocol);
  return sample;
}

template <typename Action>
void
report (const Action &action)
{
  try
    {
      std::cout << action () << std::endl;
    }
  catch (const std::exception &error)
    {
      std::cout << error.what () << std::endl;
    }
}
}

int
main (int argc, char **argv)
{
  if (argv[1] == string ("serve"))
    {
      auto processor = new_processor ();
      for (int i = 2; i < argc; i++)
        report ([&] { return start_server (processor, argv[i]); });
      std::cin.get ();
      std::_Exit (0); // with the servers still running
    }

  for (int i = 3; i + 1 < argc; i += 2)
    report ([&] { return call (read_sample (argv[2]), argv[i], std::stoi (argv[i + 1])); });
  return 0;
}
