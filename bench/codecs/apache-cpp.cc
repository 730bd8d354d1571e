/* Apache's C++ at its fastest: `cpp:templates` code on protocols that know their transport, so that
 * nothing is a virtual call, and one output buffer for every encode. */
#include "batch_types.h"
#include "contender.h"
#include "footer_types.h"
#include "modules_types.h"

#include <memory>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

namespace
{

using apache::thrift::transport::TMemoryBuffer;
using Binary = apache::thrift::protocol::TBinaryProtocolT<TMemoryBuffer>;
using Compact = apache::thrift::protocol::TCompactProtocolT<TMemoryBuffer>;

struct State
{
  virtual ~State () = default;
  virtual const guint8 *encode (gsize *size) = 0;
  virtual void decode () = 0;
};

template <typename Value, typename Protocol> class TypedState : public State
{
public:
  explicit TypedState (const Input *source) : input (source) { read_into (value); }

  const guint8 *
  encode (gsize *size) override
  {
    output->resetBuffer ();
    value.write (&writer);

    guint8 *data;
    guint32 length;
    output->getBuffer (&data, &length);
    *size = length;
    return data;
  }

  void
  decode () override
  {
    Value fresh;
    read_into (fresh);
  }

private:
  void
  read_into (Value &target)
  {
    /* By default the buffer observes the bytes, and does not copy them. */
    Protocol reader (
        std::make_shared<TMemoryBuffer> (const_cast<guint8 *> (input->data), input->size));
    target.read (&reader);
  }

  const Input *input;
  Value value;
  std::shared_ptr<TMemoryBuffer> output = std::make_shared<TMemoryBuffer> ();
  Protocol writer{ output };
};

template <typename Value>
State *
open_as (const Input *input)
{
  if (input->compact)
    return new TypedState<Value, Compact> (input);
  return new TypedState<Value, Binary> (input);
}

gpointer
state_open (const Input *input)
{
  if (input->message == MESSAGE_FOOTER)
    return open_as<footer::File> (input);
  return input->message == MESSAGE_CONFIG ? open_as<recwire::EbcConfig> (input)
                                          : open_as<recwire::Batch> (input);
}

const guint8 *
state_encode (gpointer self, gsize *size)
{
  return static_cast<State *> (self)->encode (size);
}

void
state_decode (gpointer self)
{
  static_cast<State *> (self)->decode ();
}

void
state_close (gpointer self)
{
  delete static_cast<State *> (self);
}

}

const Contender apache_cpp_contender
    = { "C++", state_open, state_encode, state_decode, state_close };
