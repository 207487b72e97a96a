from dataclasses import replace

from nas.confirmation.foresight import smallest_difference


def test_more_images_sources_and_seeds_show_smaller_differences(dataset):
    images = dataset.part("train")
    few_sources = [replace(image, group=index % 4) for index, image in enumerate(images)]
    usual = smallest_difference(images, 3)
    assert smallest_difference(images, 10) < usual < smallest_difference(images[:12], 3)
    assert smallest_difference(few_sources, 3) > usual


def test_the_plan_states_the_estimate_before_training(search_with, dataset, capsys):
    search_with(seeds=3, dry_run=True)
    expected = 100 * smallest_difference(dataset.part("test"), 3)
    assert f"on 12 test images: expect to show differences of about {expected:.1f} points" in (
        capsys.readouterr().out
    )
