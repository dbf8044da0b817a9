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
import referee.v1.RefereeOuterClass.Param;
import referee.v1.RefereeOuterClass.Ready;
import referee.v1.RefereeOuterClass.RefereeMessage;
import referee.v1.RefereeOuterClass.ScoreScale;
import referee.v1.RefereeOuterClass.Start;
import referee.v1.RefereeOuterClass.Turn;

/** A bot for Quarena. Replace chooseMove; src/main/proto/referee.proto explains every message. */
public final class Bot {
  static final String DEFAULT_SAMPLES = "8";

  /** From -1, a certain loss for this bot, to 1, a certain win. */
  static double evaluate(Turn turn, String move) {
    return 0;
  }

  /** Plays the best of a few random moves. {@code start} names the game, options and seat. */
  static Move.Builder chooseMove(Start start, Turn turn, Random rng) {
    int samples = Integer.parseInt(start.getParamsOrDefault("samples", DEFAULT_SAMPLES));
    int mostNodes = turn.getNodes() > 0 ? turn.getNodes() : samples;
    // The budget is the most that this move may take, and 0 if there is no clock.
    long deadline = System.nanoTime() + turn.getBudgetMs() * 1_000_000L / 20;

    var best = Move.newBuilder().setId(turn.getId()).setScore(-2);
    int nodes = 0;
    while (nodes < mostNodes) {
      String move = turn.getLegal(rng.nextInt(turn.getLegalCount()));
      double score = evaluate(turn, move);
      nodes++;
      if (score > best.getScore()) {
        best.setText(move).setScore(score);
      }
      if (turn.getBudgetMs() > 0 && System.nanoTime() - deadline >= 0) {
        break;
      }
    }
    return best.setNodes(nodes);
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

    // What an event may set in `params`, and `arena tune` may vary.
    var samples = Param.newBuilder().setName("samples").setDefaultValue(DEFAULT_SAMPLES);
    var hello =
        Hello.newBuilder()
            .setName("java-starter")
            .setInstance(UUID.randomUUID().toString())
            .setScoreScale(ScoreScale.newBuilder().setEven(0).setWin(1))
            .addParams(samples.setMin(1).setMax(1000).setWhole(true));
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
          var move = chooseMove(start, message.getTurn(), rng);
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
