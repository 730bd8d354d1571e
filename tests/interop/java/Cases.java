import static java.nio.charset.StandardCharsets.UTF_8;

import common.Point;
import everything.*;
import evolution.*;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import recwire.*;

/** The values that every peer builds, in Apache's Java types. */
final class Cases {
  private Cases() {}

  static EbcConfig ebc() {
    var users = new TableConfig()
                    .setNum_embeddings(5_000_000_000L)
                    .setEmbedding_dim(64)
                    .setName("users")
                    .setData_type(DataType.FP16)
                    .setFeature_names(List.of("id", "página"))
                    .setWeight_init_max(0.5)
                    .setWeight_init_min(-0.25)
                    .setNeed_pos(true)
                    .setPooling(Pooling.MEAN);
    var items = new TableConfig().setNum_embeddings(100).setEmbedding_dim(8).setName("items");
    items.setFeature_names(List.of("item"));
    return new EbcConfig(List.of(users, items)).setIs_weighted(true).setDevice("cuda:1");
  }

  static PeaConfig pea() {
    var table = new PeaTableConfig().setNum_embeddings(1000).setEmbedding_dim(16).setName("users");
    table.setFeature_names(List.of("a", "b")).setIs_weighted(true);
    var both = new EmbeddingGroup("both", List.of("a", "b"));
    var one = new EmbeddingGroup("one", List.of("b"));
    return new PeaConfig(List.of(table), List.of(both, one))
        .setFeature_processor(new PwPeaConfig(Map.of("a", 20)));
  }

  private static ByteBuffer bytes(int... values) {
    var buffer = ByteBuffer.allocate(values.length);
    for (int value : values) {
      buffer.put((byte) value);
    }
    return buffer.flip();
  }

  private static Scalars scalars() {
    return new Scalars(true, Byte.MIN_VALUE, Short.MIN_VALUE, Integer.MAX_VALUE, Long.MIN_VALUE,
        -0.1, "héllo 😀", bytes(0, 0xff, 0x80), Colour.INFRARED, 9_007_199_254_740_993L);
  }

  private static Containers containers() {
    return new Containers()
        .setFlags(List.of(true, false, true))
        .setTinies(List.of((byte) -1, (byte) 127))
        .setSmalls(List.of((short) -300, (short) 300))
        .setMediums(IntStream.range(0, 15).boxed().toList())
        .setLarges(List.of(Long.MAX_VALUE, -1L))
        .setReals(List.of(1.5, Double.NEGATIVE_INFINITY))
        .setBlobs(List.of(bytes(), bytes(0xff)))
        .setWords(Set.of("one"))
        .setGroups(List.of())
        .setCounts(Map.of("a", 1))
        .setPoints(Map.of(-5L, new Point(1, 2)))
        .setMixes(Map.of(Colour.BLUE, List.of(Colour.RED, Colour.WHITE)))
        .setNested(Map.of(true, Map.of((short) 7, "seven")))
        .setBy_real(Map.of(2.5, bytes(0xff)))
        .setSeries(Map.of())
        .setTags(List.of("x", ""))
        .setEmpties(List.of(new Empty(), new Empty()));
  }

  static Everything everything() {
    var shapes = List.of(Shape.radius(2), Shape.corner(new Point(3, 4)),
        Shape.outline(List.of(new Point(5, 6))), Shape.label("square"));
    var child = new Tree("child", List.of(), List.of(new Leaf(9)));
    return new Everything(scalars(), shapes)
        .setContainers(containers())
        .setDefaults(new Defaults().setId(7).setRetries(4))
        .setTree(new Tree("root", List.of(child), List.of()))
        .setRefusal(new Refusal(403, "no"));
  }

  static Everything unordered() {
    var value = everything();
    value.containers.setWords(Set.of("one", "two", "three"));
    value.containers.setCounts(Map.of("a", 1, "b", 2, "c", 3));
    return value;
  }

  static Everything beyondCGlib() {
    var value = everything();
    value.scalars.setText("a\0b");
    value.containers.setGroups(List.of(Set.of(1), Set.of()));
    value.tree.setTwin(new Tree("twin", List.of(), List.of()));
    return value;
  }

  static Sparse sparse() {
    return new Sparse().setFar(true).setNear(false).setLast(-1).setNothing(new Empty());
  }

  static Implicit implicit() {
    return new Implicit("one", 2, 3);
  }

  static OldRecord oldRecord() {
    return new OldRecord("old", 13, List.of(new OldPart(2)), OldState.OFF, OldChoice.number(5), 77);
  }

  static NewRecord oldAsNew() {
    return new NewRecord(
        "old", List.of(new NewPart(2)), NewState.OFF, NewChoice.number(5), true, 100, 77);
  }

  static NewRecord newRecord() {
    var parts = List.of(new NewPart(1).setLabels(List.of("x")));
    return new NewRecord("new", parts, NewState.STANDBY, NewChoice.text("t"), false, -7, 99)
        .setTiny((byte) 8)
        .setSmall((short) 9)
        .setRatio(0.5)
        .setToken("token".getBytes(UTF_8))
        .setRoles(Set.of("admin"))
        .setSwitches(Map.of("s", List.of(false, true)))
        .setSpare(new NewPart(30));
  }

  /** Java reads an enum value that it does not know as null. */
  static OldRecord newAsOld() {
    return new OldRecord("new", 0, List.of(new OldPart(1)), null, new OldChoice(), 99);
  }
}
