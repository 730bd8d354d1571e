// Apache's C++ in the cross-language tests. conftest.py describes the commands and the cases.
#include "envelope_types.h"
#include "everything_types.h"
#include "evolution_types.h"
#include "modules_types.h"

#include <cmath>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/protocol/TJSONProtocol.h>
#include <thrift/transport/TBufferTransports.h>

namespace
{
using namespace apache::thrift::protocol;
using namespace everything;
using namespace evolution;
using namespace recwire;
using namespace std::string_literals;
using apache::thrift::transport::TMemoryBuffer;

EbcConfig
build_ebc ()
{
  TableConfig users, items;
  users.num_embeddings = 5000000000;
  users.embedding_dim = 64;
  users.name = "users";
  users.data_type = DataType::FP16;
  users.feature_names = { "id", "página" };
  users.__set_weight_init_max (0.5);
  users.__set_weight_init_min (-0.25);
  users.need_pos = true;
  users.pooling = Pooling::MEAN;
  items.num_embeddings = 100;
  items.embedding_dim = 8;
  items.name = "items";
  items.feature_names = { "item" };

  EbcConfig ebc;
  ebc.tables = { users, items };
  ebc.__set_is_weighted (true);
  ebc.__set_device ("cuda:1");
  return ebc;
}

PeaConfig
build_pea ()
{
  PeaTableConfig table;
  table.num_embeddings = 1000;
  table.embedding_dim = 16;
  table.name = "users";
  table.feature_names = { "a", "b" };
  table.__set_is_weighted (true);

  EmbeddingGroup both, one;
  both.name = "both";
  both.features = { "a", "b" };
  one.name = "one";
  one.features = { "b" };
  PwPeaConfig positions;
  positions.max_feature_lengths["a"] = 20;

  PeaConfig pea;
  pea.tables = { table };
  pea.embedding_groups = { both, one };
  pea.__set_feature_processor (positions);
  return pea;
}

common::Point
point (int32_t x, int32_t y)
{
  common::Point point;
  point.x = x;
  point.y = y;
  return point;
}

Scalars
build_scalars ()
{
  Scalars scalars;
  scalars.flag = true;
  scalars.tiny = INT8_MIN;
  scalars.small = INT16_MIN;
  scalars.medium = INT32_MAX;
  scalars.large = INT64_MIN;
  scalars.real = -0.1;
  scalars.text = "héllo 😀";
  scalars.data = "\0\xff\x80"s;
  scalars.colour = Colour::INFRARED;
  scalars.deadline = 9007199254740993;
  return scalars;
}

Containers
build_containers ()
{
  Containers containers;
  containers.flags = { true, false, true };
  containers.tinies = { -1, 127 };
  containers.smalls = { -300, 300 };
  containers.mediums = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14 };
  containers.larges = { INT64_MAX, -1 };
  containers.reals = { 1.5, -HUGE_VAL };
  containers.blobs = { "", "\xff" };
  containers.words = { "one" };
  containers.counts["a"] = 1;
  containers.points[-5] = point (1, 2);
  containers.mixes[Colour::BLUE] = { Colour::RED, Colour::WHITE };
  containers.nested[true][7] = "seven";
  containers.by_real[2.5] = "\xff";
  containers.tags = { "x", "" };
  containers.empties.resize (2);
  return containers;
}

Everything
build_everything ()
{
  Everything value;
  value.scalars = build_scalars ();
  value.__set_containers (build_containers ());

  value.__set_defaults ({});
  value.defaults.id = 7;
  value.defaults.__set_retries (4);

  value.shapes.resize (4);
  value.shapes[0].__set_radius (2);
  value.shapes[1].__set_corner (point (3, 4));
  value.shapes[2].__set_outline ({ point (5, 6) });
  value.shapes[3].__set_label ("square");

  value.__set_tree ({});
  value.tree.name = "root";
  value.tree.children.emplace_back ().name = "child";
  value.tree.children[0].leaves.emplace_back ().weight = 9;

  value.__set_refusal ({});
  value.refusal.code = 403;
  value.refusal.why = "no";
  return value;
}

Everything
build_unordered ()
{
  Everything value = build_everything ();
  value.containers.words = { "one", "two", "three" };
  value.containers.counts = { { "a", 1 }, { "b", 2 }, { "c", 3 } };
  return value;
}

Everything
build_beyond_c_glib ()
{
  Everything value = build_everything ();
  value.scalars.text = "a\0b"s;
  value.containers.groups = { { 1 }, {} };
  value.tree.__set_twin (std::make_shared<Tree> ());
  value.tree.twin->name = "twin";
  return value;
}

Sparse
build_sparse ()
{
  Sparse sparse;
  sparse.__set_far (true);
  sparse.__set_near (false);
  sparse.__set_last (-1);
  sparse.__set_nothing ({});
  return sparse;
}

Implicit
build_implicit ()
{
  Implicit implicit;
  implicit.first = "one";
  implicit.second = 2;
  implicit.explicit_one = 3;
  return implicit;
}

// What either release knows of the old record.
template <typename Record>
Record
build_old ()
{
  Record record;
  record.name = "old";
  record.parts.emplace_back ().size = 2;
  record.state = static_cast<decltype (record.state)> (OldState::OFF);
  record.choice.__set_number (5);
  record.last = 77;
  if constexpr (std::is_same_v<Record, OldRecord>)
    record.retired = 13;
  return record;
}

// What either release knows of the new record.
template <typename Record>
Record
build_new ()
{
  Record record;
  record.name = "new";
  record.parts.emplace_back ().size = 1;
  record.state = static_cast<decltype (record.state)> (NewState::STANDBY);
  record.last = 99;
  if constexpr (std::is_same_v<Record, NewRecord>)
    {
      record.parts[0].__set_labels ({ "x" });
      record.choice.__set_text ("t");
      record.enabled = false;
      record.quota = -7;
      record.__set_tiny (8);
      record.__set_small (9);
      record.__set_ratio (0.5);
      record.__set_token ("token");
      record.__set_roles ({ "admin" });
      record.__set_switches ({ { "s", { false, true } } });
      record.__set_spare ({});
      record.spare.size = 30;
    }
  return record;
}

std::unique_ptr<TProtocol>
open_protocol (const std::string &protocol, const std::shared_ptr<TMemoryBuffer> &buffer)
{
  if (protocol == ".apache-json")
    return std::make_unique<TJSONProtocol> (buffer);
  if (protocol == ".compact")
    return std::make_unique<TCompactProtocol> (buffer);
  return std::make_unique<TBinaryProtocol> (buffer);
}

template <typename Struct>
std::string
encode (const Struct &value, const std::string &protocol)
{
  auto buffer = std::make_shared<TMemoryBuffer> ();
  value.write (open_protocol (protocol, buffer).get ());
  return buffer->getBufferAsString ();
}

template <typename Struct>
Struct
decode (const std::string &bytes, const std::string &protocol)
{
  auto buffer = std::make_shared<TMemoryBuffer> ();
  buffer->write (reinterpret_cast<const uint8_t *> (bytes.data ()), bytes.size ());
  Struct value;
  value.read (open_protocol (protocol, buffer).get ());
  return value;
}

template <typename Struct>
bool
equal (const Struct &actual, const Struct &expected)
{
  return actual == expected;
}

// The generated operator compares a `&` field by its address.
bool
equal (Everything actual, const Everything &expected)
{
  if (actual.tree.twin && expected.tree.twin && *actual.tree.twin == *expected.tree.twin)
    actual.tree.twin = expected.tree.twin;
  return actual == expected;
}

struct Case
{
  std::function<std::string (const std::string &protocol)> write;
  std::function<bool (const std::string &bytes, const std::string &protocol)> check;
};

template <typename Struct>
Case
plain (const Struct &value)
{
  return { [=] (const std::string &protocol) { return encode (value, protocol); },
           [=] (const std::string &bytes, const std::string &protocol) {
             return equal (decode<Struct> (bytes, protocol), value);
           } };
}

Case
enveloped (const std::string &type_name, const Case &content)
{
  return { [=] (const std::string &protocol) {
            ModuleEnvelope envelope;
            envelope.type_name = type_name;
            envelope.metadata_dict = content.write (protocol);
            return encode (envelope, protocol);
          },
           [=] (const std::string &bytes, const std::string &protocol) {
             auto envelope = decode<ModuleEnvelope> (bytes, protocol);
             return envelope.type_name == type_name
                    && content.check (envelope.metadata_dict, protocol);
           } };
}

const Case &
find_case (const std::string &name)
{
  static const std::map<std::string, Case> cases = {
    { "ebc", plain (build_ebc ()) },
    { "pea", plain (build_pea ()) },
    { "ebc-envelope", enveloped ("torchrec.modules.embedding_modules.EmbeddingBagCollection",
                                 plain (build_ebc ())) },
    { "pea-envelope", enveloped ("recwire.PooledEmbeddingArch", plain (build_pea ())) },
    { "everything", plain (build_everything ()) },
    { "unordered", plain (build_unordered ()) },
    { "beyond-c-glib", plain (build_beyond_c_glib ()) },
    { "sparse", plain (build_sparse ()) },
    { "implicit", plain (build_implicit ()) },
    { "old", plain (build_old<OldRecord> ()) },
    { "new", plain (build_new<NewRecord> ()) },
    { "old-as-new", plain (build_old<NewRecord> ()) },
    { "new-as-old", plain (build_new<OldRecord> ()) },
  };
  return cases.at (name);
}

bool
run (const std::string &command, const std::filesystem::path &path)
{
  const Case &chosen = find_case (path.stem ());
  std::string protocol = path.extension ();
  if (command == "write")
    return (std::ofstream (path) << chosen.write (protocol)).good ();

  std::ifstream file (path);
  return chosen.check (std::string (std::istreambuf_iterator<char> (file), {}), protocol);
}
}

int
main (int argc, char **argv)
{
  for (int i = 2; i < argc; i++)
    try
      {
        std::cout << (run (argv[1], argv[i]) ? "ok" : "differs") << '\n';
      }
    catch (const std::exception &error)
      {
        std::cout << error.what () << '\n';
      }
  return 0;
}
