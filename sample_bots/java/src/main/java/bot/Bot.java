package bot;

import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.StatusException;
import io.grpc.stub.MetadataUtils;
import java.util.Random;
import java.util.UUID;
import referee.v1.RefereeGrpc;
import referee.v1.RefereeOuterClass.BotMessage;
import referee.v1.RefereeOuterClass.Hello;
import referee.v1.RefereeOuterClass.Move;
import referee.v1.RefereeOuterClass.Ready;
import referee.v1.RefereeOuterClass.RefereeMessage;
import referee.v1.RefereeOuterClass.Start;
import referee.v1.RefereeOuterClass.Turn;

/** A bot for Quarena. Replace chooseMove; src/main/proto/referee.proto explains every message. */
public final class Bot {
  /** Returns one of the legal moves. {@code start} names the game, its options and the seat. */
  static String chooseMove(Start start, Turn turn, Random rng) {
    return turn.getLegal(rng.nextInt(turn.getLegalCount()));
  }

  /** Plays games until the referee closes the stream. */
  static void play(ManagedChannel channel, String token)
      throws InterruptedException, StatusException {
    var headers = new Metadata();
    headers.put(
        Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + token);
    var stream =
        RefereeGrpc.newBlockingV2Stub(channel)
            .withInterceptors(MetadataUtils.newAttachHeadersInterceptor(headers))
            .play();

    var hello =
        Hello.newBuilder().setName("java-starter").setInstance(UUID.randomUUID().toString());
    stream.write(BotMessage.newBuilder().setHello(hello).build());
    var start = Start.getDefaultInstance();
    var rng = new Random();
    for (RefereeMessage message; (message = stream.read()) != null; ) {
      switch (message.getKindCase()) {
        case START -> {
          start = message.getStart();
          rng.setSeed(start.getSeed());
          stream.write(BotMessage.newBuilder().setReady(Ready.getDefaultInstance()).build());
        }
        case TURN -> {
          var turn = message.getTurn();
          var move = Move.newBuilder().setId(turn.getId()).setText(chooseMove(start, turn, rng));
          stream.write(BotMessage.newBuilder().setMove(move).build());
        }
        default -> {} // An end needs no answer, nor does a kind from a later protocol.
      }
    }
  }

  public static void main(String[] args) throws InterruptedException {
    String address = System.getenv("ARENA_ADDRESS");
    if (address == null) {
      System.err.println("ARENA_ADDRESS is not set; start this bot with `arena run event.toml`");
      System.exit(1);
    }
    // Netty unpacks its code for Unix sockets into this folder, and a sandbox has no writable /tmp.
    if (System.getenv("TMPDIR") != null) {
      System.setProperty("java.io.tmpdir", System.getenv("TMPDIR"));
    }
    var channel = Grpc.newChannelBuilder(address, InsecureChannelCredentials.create()).build();
    try {
      play(channel, System.getenv("ARENA_TOKEN"));
    } catch (StatusException error) {
      System.err.println(error.getMessage());
      System.exit(1);
    } finally {
      channel.shutdownNow();
    }
  }
}
