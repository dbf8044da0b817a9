// The numbers that an event may set in `params`, and that `arena tune` may tune.
#pragma once

// Each game has its own defaults, so each has its own names.
struct Params {
  float explore;    // How strongly the search follows the priors to moves that it has seldom tried.
  float caution;    // How much worse than its position an untried move is taken to be.
  float expand;     // How many visits a position gets before its moves are listed.
  float sharpness;  // Above 1, the priors favour their first choices more than they learned to.
  float width;      // How many steps of a position are tried at first.
  float widen;      // After how many visits the rest are tried too.
  float rave;       // The most visits that a move's results later in the playouts can count for.
  float inherit;    // How many of those results a position takes over from two moves before.
};

struct AllParams {
  Params quadrex{0.85f, 0, 4, 1.2f, 32, 150, 200, 30};
  Params triangle{1.1f, 0, 3, 1.5f, 32, 150, 60, 30};
  Params quitapon{0.8f, 0.1f, 1, 0.7f, 32, 0, 0, 0};

  // Calls visit(name, value, min, max) for each parameter.
  template <class Visit>
  void each(Visit visit) {
    visit("quadrex_explore", quadrex.explore, 0, 3);
    visit("quadrex_expand", quadrex.expand, 1, 30);
    visit("quadrex_sharpness", quadrex.sharpness, 0.5, 2);
    visit("quadrex_width", quadrex.width, 4, 100);
    visit("quadrex_rave", quadrex.rave, 1, 1000);
    visit("quadrex_inherit", quadrex.inherit, 0, 200);
    visit("triangle_explore", triangle.explore, 0, 3);
    visit("triangle_expand", triangle.expand, 1, 30);
    visit("triangle_sharpness", triangle.sharpness, 0.5, 2);
    visit("triangle_width", triangle.width, 4, 100);
    visit("triangle_rave", triangle.rave, 1, 1000);
    visit("triangle_inherit", triangle.inherit, 0, 200);
    visit("quitapon_explore", quitapon.explore, 0, 3);
    visit("quitapon_sharpness", quitapon.sharpness, 0.3, 2);
    visit("quitapon_width", quitapon.width, 4, 100);
    visit("quitapon_caution", quitapon.caution, 0, 0.5);
  }
};
